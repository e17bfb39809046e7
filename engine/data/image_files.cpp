#include "engine/data/image_files.h"

#include "engine/core/error.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"

#include <array>
#include <ranges>

namespace partscope {
namespace fs = std::filesystem;
namespace {

/// directory_entry caches the file type, which avoids one stat call per file.
std::vector<fs::directory_entry> readDirectory(const fs::path& directory) {
    std::error_code errorCode;
    std::vector<fs::directory_entry> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, errorCode)) {
        const std::string name = entry.path().filename().string();
        if (!name.starts_with('.') && name != "__MACOSX") {
            entries.push_back(entry);
        }
    }
    if (errorCode) {
        throw Error(directory.string() + ": " + errorCode.message());
    }
    std::ranges::sort(entries, {}, [](const auto& entry) -> const auto& { return entry.path().native(); });
    return entries;
}

void collectFiles(const fs::path& directory, std::vector<fs::path>& ancestors, std::vector<fs::path>& files,
                  std::vector<std::string>& warnings, const std::function<void()>& throwIfCancelled) {
    throwIfCancelled();
    const fs::path canonicalPath = fs::canonical(directory);
    // Skip links to ancestor directories: they form a cycle and would include the directories of other classes.
    const auto isCycle = [&](const fs::path& ancestor) { return std::ranges::starts_with(ancestor, canonicalPath); };
    if (std::ranges::any_of(ancestors, isCycle)) {
        return;
    }
    const auto entries = tryInvoke([&] { return readDirectory(directory); });
    if (!entries) {
        if (ancestors.empty()) {
            throw Error(entries.error());
        }
        warnings.push_back(entries.error() + "; the directory was skipped");
        return;
    }
    ancestors.push_back(canonicalPath);
    for (const fs::directory_entry& entry : *entries) {
        if (std::error_code errorCode; entry.is_directory(errorCode)) {
            collectFiles(entry.path(), ancestors, files, warnings, throwIfCancelled);
        } else {
            files.push_back(entry.path());
        }
    }
    ancestors.pop_back();
}

} // namespace

bool isImageFile(const fs::path& path) {
    // HEIC, HEIF and AVIF cannot be decoded, but are listed so that they are reported instead of silently skipped.
    static constexpr std::array kExtensions{".jpg", ".jpeg", ".jpe", ".jfif", ".png",  ".bmp",  ".gif",  ".pbm", ".pgm",
                                            ".ppm", ".pnm",  ".tif", ".tiff", ".webp", ".heic", ".heif", ".avif"};
    return std::ranges::contains(kExtensions, toLowerCase(path.extension().string()));
}

std::vector<fs::path> listEntries(const fs::path& directory) {
    return {std::from_range, readDirectory(directory)};
}

std::vector<fs::path> listFilesRecursively(const fs::path& directory, std::vector<std::string>& warnings,
                                           const std::function<void()>& throwIfCancelled) {
    std::vector<fs::path> ancestors;
    std::vector<fs::path> files;
    collectFiles(directory, ancestors, files, warnings, throwIfCancelled);
    return files;
}

std::vector<fs::path> listImagesRecursively(const fs::path& directory, std::vector<std::string>& warnings) {
    return filterToVector(listFilesRecursively(directory, warnings), isImageFile);
}

Fingerprint computeFileSignature(const fs::path& file) {
    std::error_code errorCode;
    return computeFingerprint(file.native(), fs::file_size(file, errorCode),
                              fs::last_write_time(file, errorCode).time_since_epoch().count());
}

void requireDirectory(const fs::path& path) {
    if (std::error_code errorCode; !fs::is_directory(path, errorCode)) {
        throw Error(path.string() + (fs::exists(path, errorCode) ? ": not a directory" : ": no such directory"));
    }
}

} // namespace partscope
