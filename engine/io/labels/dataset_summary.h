#pragma once

#include "engine/data/classification_dataset.h"
#include "engine/data/dataset.h"

#include <QJsonObject>

namespace partscope {

/// How a dataset was understood. `check` prints it, and the window shows it.
struct DatasetSummary {
    struct SplitCounts {
        /// "all" if the dataset has no split.
        std::string name;
        int imageCount = 0;
        int labelledCount = 0;
        int boxCount = 0;
    };
    struct ClassCount {
        std::string name;
        std::optional<std::int64_t> id;
        /// Boxes, or images for class directories.
        int count = 0;
    };

    std::filesystem::path root;
    /// The label formats, such as "YOLO", and where their files are.
    std::vector<std::string> formats;
    std::string layout;
    std::string splitSource;
    std::vector<SplitCounts> splits;
    /// The name of the split that evaluation uses, or empty.
    std::string heldOutSplit;
    std::vector<ClassCount> classes;
    bool hasBoxes = true;
    std::vector<IgnoredFile> ignoredFiles;

    /// One line: the formats, the images per split, and the numbers of classes and ignored files.
    std::string formatHeadline() const;
    std::string formatText() const;
    QJsonObject toJson() const;
};

DatasetSummary summariseDataset(const Dataset& dataset);
DatasetSummary summariseDataset(const ClassData& data);

} // namespace partscope
