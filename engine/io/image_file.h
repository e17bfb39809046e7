#pragma once

#include "engine/core/box.h"
#include "engine/core/image.h"
#include "engine/data/orientation.h"

#include <filesystem>
#include <string>

namespace partscope {

struct ImageHeader {
    Size storedSize;
    Orientation orientation;

    Size uprightSize() const { return orientation.transformSize(storedSize); }
};

/// Does not decode the pixels. The size is empty if the file is unreadable or is not an image.
ImageHeader readImageHeader(const std::filesystem::path& path);

/// Decodes to 8-bit RGB, applies the EXIF orientation and composites alpha over white. The format is detected from the
/// content. Throws Error with the path and the cause.
Image readImage(const std::filesystem::path& path);
/// The extension of `path` selects the format.
void writeImage(const std::filesystem::path& path, const Image& image);

std::string encodeImage(const Image& image, const char* format);
/// Throws Error with the cause.
Image decodeImage(std::string_view bytes);

} // namespace partscope
