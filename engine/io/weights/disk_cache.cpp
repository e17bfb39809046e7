#include "engine/io/weights/disk_cache.h"

#include "engine/core/result.h"
#include "engine/io/files.h"
#include "engine/io/weights/safetensors.h"

#include <QDir>
#include <QStandardPaths>

#include <format>

namespace partscope {

namespace fs = std::filesystem;

namespace {

/// An entry ends with its SHA-256 in hexadecimal.
constexpr int kChecksumSize = 64;

} // namespace

fs::path DiskCache::getDefaultDirectory() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation)) / "partscope" / "features";
}

fs::path DiskCache::getEntryPath(Fingerprint key) const {
    return directory_ / std::format("{:016x}.tokens", key.value());
}

std::optional<std::string> DiskCache::readEntry(Fingerprint key) {
    const fs::path path = getEntryPath(key);
    // Setting the modification time marks the entry as recently used, and fails if there is none.
    std::error_code error;
    fs::last_write_time(path, fs::file_time_type::clock::now(), error);
    const QByteArray entry = error ? QByteArray() : tryInvoke([&] { return readFile(path); }).value_or(QByteArray());
    const std::string_view bytes(entry.data(), std::max(0, static_cast<int>(entry.size()) - kChecksumSize));
    return entry.endsWith(computeSha256(bytes).c_str()) ? std::optional<std::string>(bytes) : std::nullopt;
}

void DiskCache::reserveSpace(std::uintmax_t byteCount) {
    std::error_code error;
    fs::create_directories(directory_, error);
    // The features reveal the content of the images.
    fs::permissions(directory_, fs::perms::owner_all, error);
    // The headroom amortises the listing, and bounds the excess due to other processes.
    freeByteCount_ = std::min(maxBytes_, std::max(byteCount, maxBytes_ / 16));
    std::uintmax_t usedByteCount = freeByteCount_;
    for (const QFileInfo& file : QDir(toQString(directory_)).entryInfoList({"*.tokens*"}, QDir::Files, QDir::Time)) {
        usedByteCount += file.size();
        if (usedByteCount > maxBytes_) {
            QFile::remove(file.filePath());
        }
    }
}

void DiskCache::writeEntry(Fingerprint key, std::string_view bytes) {
    const std::uintmax_t byteCount = bytes.size() + kChecksumSize;
    {
        const std::scoped_lock lock(mutex_);
        if (byteCount > freeByteCount_) {
            reserveSpace(byteCount);
        }
        if (byteCount > freeByteCount_) {
            return;
        }
        freeByteCount_ -= byteCount;
    }
    // The checksum rejects a torn entry, so the write need not be atomic or synchronised.
    QFile file(toQString(getEntryPath(key)));
    if (file.open(QIODevice::WriteOnly)) {
        file.write(QByteArray::fromStdString(std::string(bytes) + computeSha256(bytes)));
    }
}

} // namespace partscope
