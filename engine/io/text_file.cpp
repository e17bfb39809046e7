#include "engine/io/text_file.h"

#include "engine/core/error.h"
#include "engine/core/result.h"
#include "engine/core/text.h"

#include <QStringDecoder>
#include <QStringEncoder>

#include <cmath>
#include <format>

namespace partscope {

QByteArray decodeText(const QByteArray& bytes, const std::string& encoding) {
    const auto markedEncoding = QStringConverter::encodingForData(bytes);
    const char* name = markedEncoding ? QStringConverter::nameForEncoding(*markedEncoding) : encoding.c_str();
    name = *name == '\0' ? "UTF-8" : name;
    QStringDecoder decoder(name, QStringConverter::Flag::Stateless);
    const QString text = decoder(bytes);
    // Null characters occur in UTF-16 without a byte-order mark.
    if (decoder.hasError() || text.contains(QChar::Null)) {
        throw Error(std::format("the text is not valid {}; save the file as UTF-8, or specify its encoding with "
                                "--encoding NAME, or under Label settings in the window",
                                name));
    }
    return text.toUtf8();
}

QByteArray encodeText(const QByteArray& utf8, const std::string& encoding) {
    if (encoding.empty()) {
        return utf8;
    }
    QStringEncoder encoder(encoding.c_str());
    const QByteArray bytes = encoder(QString::fromUtf8(utf8));
    if (encoder.hasError()) {
        throw Error("the text has characters that " + encoding + " cannot represent");
    }
    return bytes;
}

void validateEncoding(const std::string& encoding) {
    if (!encoding.empty() && !QStringDecoder(encoding.c_str()).isValid()) {
        throw OptionError("unknown encoding \"" + encoding + "\"; examples are windows-1252, GBK and Shift_JIS");
    }
}

bool hasEncodingError(const std::filesystem::path& path, const std::string& encoding) {
    const auto bytes = tryInvoke([&] { return readFile(path); });
    return bytes && !tryInvoke([&] { return decodeText(*bytes, encoding); });
}

QStringList splitLines(const QByteArray& utf8) {
    return QString::fromUtf8(utf8).replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', '\n').split('\n');
}

std::optional<double> parseNumber(std::string_view text) {
    bool isValid = false;
    const double value =
        QByteArray(text.data(), static_cast<qsizetype>(text.size())).replace(',', '.').trimmed().toDouble(&isValid);
    return isValid && std::abs(value) < 1e15 ? std::optional(value) : std::nullopt;
}

double requireNumber(std::string_view text, std::string_view fieldName) {
    if (const auto value = parseNumber(text)) {
        return *value;
    }
    const std::string cause = std::format(R"(is "{}", not a number)", text.substr(0, 40));
    throw Error(std::format("{} {}", fieldName, trimWhitespace(text).empty() ? "is missing" : cause));
}

bool parseFlag(std::string_view text) {
    const std::string token = toLowerCase(trimWhitespace(text));
    return token == "true" || token == "yes" || parseNumber(token).value_or(0) != 0;
}

} // namespace partscope
