#pragma once

#include "engine/io/labels/journal.h"

namespace partscope {

/// The most frequent editable format in `dataset`, or else `settings.format`. Returns nullopt if neither exists and
/// the user must select one.
std::optional<LabelFormat> selectNewLabelFormat(const Dataset& dataset, const DatasetSettings& settings);

/// The source of `record` if it is editable; otherwise a new source with the location and format of other records.
LabelSource resolveEditableSource(const Dataset& dataset, const DatasetSettings& settings,
                                  const AnnotationRecord& record);

} // namespace partscope
