#pragma once

#include "engine/core/error.h"
#include "engine/io/limits.h"

#include <QByteArray>
#include <QFile>
#include <QString>

#include <filesystem>
#include <memory>

namespace partscope {

inline QString toQString(const std::filesystem::path& path) {
    return QString::fromStdString(path.string());
}

inline std::filesystem::path toPath(const QString& path) {
    return path.toStdString();
}

/// Qt cannot represent, and so cannot write to, a path that is not valid UTF-8.
inline bool isUtf8Path(const std::filesystem::path& path) {
    return QByteArrayView(path.native()).isValidUtf8();
}

/// Opens a regular file for reading, whatever the encoding of `path`. Throws Error with the path and the cause.
std::unique_ptr<QFile> openFile(const std::filesystem::path& path, int maxMegabytes = kMaxFileMegabytes);
/// Reads the file, or its first `maxBytes` bytes if `maxBytes` >= 0. Throws Error with the path and the cause.
QByteArray readFile(const std::filesystem::path& path, qint64 maxBytes = -1);

/// Throws Error if the file exceeds `maxMegabytes`. readFile() always enforces kMaxFileMegabytes.
void requireSizeWithin(const std::filesystem::path& path, int maxMegabytes);

/// Returns `parser(bytes)` for the contents of `path`. An Error from `parser` is rethrown with `path` as a prefix.
auto parseFile(const std::filesystem::path& path, const auto& parser) {
    const QByteArray bytes = readFile(path);
    try {
        return parser(bytes);
    } catch (const Error& error) {
        throw Error(path.string() + ": " + error.what());
    }
}

/// Creates the file and its parent directories if necessary.
void appendToFile(const std::filesystem::path& path, const QByteArray& bytes);

/// Replaces the file atomically, so a crash or a full disk leaves the old version intact. Creates parent directories.
void writeFile(const std::filesystem::path& path, const QByteArray& bytes);

/// Throws the Error that writeFile() would throw on opening `path`. Call it before a long computation.
void requireWritable(const std::filesystem::path& path);

} // namespace partscope
