#pragma once

#include "engine/features/pretrained/weights.h"

#include <filesystem>
#include <mutex>

namespace partscope {

/// One file per entry, with a checksum. Beyond `maxBytes`, the least recently used files are deleted. Processes can
/// share the directory.
class DiskCache : public FeatureCache {
public:
    static constexpr std::uintmax_t kDefaultMaxBytes = 2048UZ << 20U;

    /// In the user's cache directory.
    static std::filesystem::path getDefaultDirectory();

    explicit DiskCache(std::filesystem::path directory, std::uintmax_t maxBytes = kDefaultMaxBytes)
        : directory_(std::move(directory)), maxBytes_(maxBytes) {}

    std::optional<std::string> readEntry(Fingerprint key) override;
    void writeEntry(Fingerprint key, std::string_view bytes) override;

private:
    std::filesystem::path getEntryPath(Fingerprint key) const;
    /// Deletes entries until `byteCount` more bytes fit, and updates freeByteCount_.
    void reserveSpace(std::uintmax_t byteCount);

    std::filesystem::path directory_;
    std::uintmax_t maxBytes_;
    std::mutex mutex_;
    /// The bytes that may be written before the directory is listed again.
    std::uintmax_t freeByteCount_ = 0;
};

} // namespace partscope
