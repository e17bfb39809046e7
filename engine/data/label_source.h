#pragma once

#include "engine/core/fingerprint.h"
#include "engine/data/orientation.h"

#include <filesystem>
#include <string>

namespace partscope {

/// In order of precedence, for an image with labels in several formats.
enum class LabelFormat { Voc, Labelme, Coco, Yolo, Cvat, Imglab, CreateMl, Csv, Via, LabelStudio };

enum class VocDialect {
    /// 1-based pixel indices; both bounds are inclusive.
    Devkit,
    /// 0-based pixel edges, as written by labelImg, CVAT and labelme.
    PixelEdges,
};

/// The form of the rows of a YOLO dataset. Ultralytics requires it to be uniform.
struct YoloDialect {
    /// The number of keypoint values after each box.
    int keypointValueCount = 0;
    bool hasPolygons = false;
};

/// The label file of an image.
struct LabelSource {
    LabelFormat format = LabelFormat::Voc;
    std::filesystem::path file;
    /// The image's name and COCO id in `file`.
    std::string imageName;
    std::string imageId;
    /// The signature of `file`, and the hash of the image's entry in it, when it was read. Both are 0 if absent.
    Fingerprint signature;
    Fingerprint entryHash;
    VocDialect dialect = VocDialect::Devkit;
    YoloDialect yoloDialect;
    /// YOLO only. The file need not exist.
    std::filesystem::path classListPath;
    /// Maps the boxes of `file` to the upright image, if they are in stored pixel coordinates.
    Orientation orientation;
    /// The size of the resized copy of the image that the boxes of `file` refer to; empty if they refer to the image.
    Size resizedSize;
    /// Whether `file` was created for an edit of labels in a read-only format.
    bool replacesImport = false;
    /// The read error; if it is not empty, `file` is never written.
    std::string errorMessage;
};

} // namespace partscope
