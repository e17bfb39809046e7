#pragma once

#include "engine/io/labels/export_plan.h"

#include <QByteArray>

namespace partscope {

/// The files of an export. Nothing has been written yet.
struct ExportFiles {
    std::map<std::filesystem::path, QByteArray> contents;
    /// Maps a destination to its source image. If their formats differ, the image must be re-encoded as PNG.
    std::map<std::filesystem::path, std::filesystem::path> imageCopies;
    /// Files that must not exist, because a reader would combine them with `contents`.
    std::vector<std::filesystem::path> excludedFiles;
};

/// Serialises `plan` in the layout that the consumers of request.format expect, and adds notes to its report. Throws
/// Error if two images map to one file.
ExportFiles layOutExport(const Dataset& dataset, ExportPlan& plan, const ExportRequest& request);

} // namespace partscope
