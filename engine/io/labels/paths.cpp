#include "engine/io/labels/paths.h"

#include "engine/core/text.h"

#include <algorithm>

namespace partscope {

namespace fs = std::filesystem;

fs::path normalisePath(const fs::path& path) {
    const fs::path normalisedPath = fs::absolute(path).lexically_normal();
    return normalisedPath.has_filename() ? normalisedPath : normalisedPath.parent_path();
}

fs::path parseReference(std::string reference) {
    std::ranges::replace(reference, '\\', '/');
    std::ranges::replace(reference, '\0', '_');
    return fs::path(reference).lexically_normal();
}

bool isInside(const fs::path& path, const fs::path& directory) {
    const std::string& text = path.native();
    const std::string& prefix = directory.native();
    return text.starts_with(prefix) &&
           (text.size() == prefix.size() || prefix.ends_with('/') || text[prefix.size()] == '/');
}

bool isOneOf(const fs::path& name, std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, toLowerCase(name.native()));
}

fs::path getSplitFilePath(const fs::path& file, Split split) {
    // "train_val.json" would be ambiguous.
    const std::string stem = parseSplitName(file.stem().native()) ? "split" : file.stem().string();
    return file.parent_path() / (stem + "_" + getSplitName(split) + file.extension().string());
}

fs::path toYoloLabelDirectory(const fs::path& directory) {
    constexpr std::string_view kImages = "/images/";
    std::string text = directory.string() + '/';
    const std::size_t offset = text.rfind(kImages);
    return offset == std::string::npos ? fs::path() : normalisePath(text.replace(offset, kImages.size(), "/labels/"));
}

} // namespace partscope
