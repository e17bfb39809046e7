#pragma once

#include "engine/data/orientation.h"

#include <string_view>

namespace partscope {

/// The orientation of the main image in the EXIF data of a JPEG, PNG or WebP file, as Pillow and OpenCV read it. Qt
/// ignores it in PNG and WebP, and in JPEG also applies that of the thumbnail.
Orientation readExifOrientation(std::string_view fileBytes);

} // namespace partscope
