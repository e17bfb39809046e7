#pragma once

#include "engine/data/detection_dataset.h"

namespace partscope {

/// Writes DIRECTORY/00.jpg etc., with VOC XML for the first `labelledCount` images. Returns the ground truth of all of
/// them.
std::vector<AnnotatedImage> writeHardwareScenes(const std::filesystem::path& directory, int firstIndex, int imageCount,
                                                int labelledCount);

/// Writes a uniform grey image; the extension of `file` selects the format.
void writeBlankImage(const std::filesystem::path& file, Size size = {200, 100});

/// Formats `objects` as "cat 10 20 30 40; dog 1 2 3 4 difficult".
std::string formatBoxes(const Annotations& objects);

} // namespace partscope
