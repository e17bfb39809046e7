#pragma once

#include "engine/io/files.h"

#include <QStringList>

#include <optional>

namespace partscope {

/// Converts `bytes` to UTF-8 from the encoding of their byte-order mark, or else from `encoding`, which is UTF-8 if
/// empty. Throws Error on an invalid sequence. All parsers take the result of this function.
QByteArray decodeText(const QByteArray& bytes, const std::string& encoding = {});
/// The inverse of decodeText(). Throws Error if `encoding` cannot represent `utf8`.
QByteArray encodeText(const QByteArray& utf8, const std::string& encoding);
/// Throws OptionError unless `encoding` is empty or supported.
void validateEncoding(const std::string& encoding);

/// Like parseFile(), but passes the decoded text to `parser`.
auto parseTextFile(const std::filesystem::path& path, const std::string& encoding, const auto& parser) {
    return parseFile(path, [&](const QByteArray& bytes) { return parser(decodeText(bytes, encoding)); });
}

/// Whether the file is readable, but decodeText() rejects it.
bool hasEncodingError(const std::filesystem::path& path, const std::string& encoding);

/// Splits at LF, CRLF or CR.
QStringList splitLines(const QByteArray& utf8);

/// Accepts a decimal point or comma in every locale. Returns nullopt unless `text` is a number of magnitude below 1e15.
std::optional<double> parseNumber(std::string_view text);
/// Like parseNumber(), but throws Error naming `fieldName` on failure.
double requireNumber(std::string_view text, std::string_view fieldName);
/// True for "true", "yes" (case-insensitive) or a non-zero number.
bool parseFlag(std::string_view text);

} // namespace partscope
