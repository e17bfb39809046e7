#pragma once

#include "engine/data/dataset.h"
#include "engine/data/stratified_split.h"

namespace partscope {

struct ExportRequest {
    LabelFormat format = LabelFormat::Voc;
    /// A directory for formats with one file per image, otherwise a file.
    std::filesystem::path outputPath;
    bool shouldOverwrite = false;
    bool shouldCopyImages = false;
    /// Applies only to a dataset without a split. If unset, YOLO uses the default ratios, and other formats are not
    /// split.
    std::optional<SplitRatios> splitRatios;
    std::uint64_t seed = 0;
    /// For pre-labelling: no split is written, and an existing class list is kept.
    bool isPrelabelling = false;
};

struct ExportReport {
    int imageCount = 0;
    int boxCount = 0;
    /// How the images were split, and whatever was left out, dropped or renumbered.
    std::vector<std::string> warnings;
    /// Finished images that could not be exported.
    std::vector<std::string> errors;
};

/// Exports the finished images; docs/labels.md specifies the layouts. Throws Error before any label file is written if
/// an output would replace an input, cannot be overwritten, or would hold two images.
ExportReport exportLabels(const Dataset& dataset, const ExportRequest& request);
/// The label file of an image in an export without a split.
std::filesystem::path getLabelOutputPath(const std::string& imageName, const ExportRequest& request);

} // namespace partscope
