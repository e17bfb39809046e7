#pragma once

#include "engine/io/image_file.h"
#include "engine/io/labels/label_export.h"

namespace partscope {

struct ExportItem {
    const AnnotationRecord* record = nullptr;
    /// Reduced to what the format can represent.
    Annotations objects;
    Split split = Split::Train;
    Size size;
    Orientation exifOrientation;
};

/// The content of an export, independent of its file layout.
struct ExportPlan {
    std::vector<ExportItem> items;
    bool hasSplit = false;
    /// Whether the objects are predictions, because the dataset has nothing else.
    bool holdsProposals = false;
    /// In order of id. For YOLO, the index is the id, and an unused id has an empty name.
    std::vector<std::string> classes;
    ClassIds classIds;
    ExportReport report;

    /// Adds "COUNT NOUN: CONSEQUENCE" to the report if `count` > 0.
    void addNote(long count, const char* singular, const char* plural, const std::string& consequence);
};

/// The plan refers to the records of `dataset`. Throws Error if there is nothing to export.
ExportPlan planExport(const Dataset& dataset, const ExportRequest& request);

} // namespace partscope
