#pragma once

#include "engine/io/labels/dataset_summary.h"
#include "engine/io/labels/journal.h"
#include "engine/io/labels/label_export.h"

class QWidget;

namespace partscope {

/// Prompts for the label format, label directory, encoding and classes. `existingFormat` is the format of any existing
/// labels.
void showLabelSettingsDialog(QWidget* parent, const Dataset& dataset, const DatasetSettings& settings,
                             std::optional<LabelFormat> existingFormat,
                             const std::function<void(DatasetSettings)>& onAccepted);

void showDatasetSummary(QWidget* parent, const DatasetSummary& summary);
void showExportDialog(QWidget* parent, const std::filesystem::path& root,
                      const std::function<void(ExportRequest)>& onAccepted);

} // namespace partscope
