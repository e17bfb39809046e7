#pragma once

#include "engine/eval/detector_evaluation.h"

namespace partscope {

/// Evaluates external detections on dataset.selectEvaluationImages(). `path` is a CSV file with the columns that
/// `detect` prints, a COCO results or annotation file with scores, or YOLO prediction files: a directory of them, or
/// any one. Classes that only the detections have follow the dataset's. Throws Error with the path and the cause.
DetectorEvaluation evaluateDetectionsFile(const std::filesystem::path& path, const BoxData& dataset,
                                          std::optional<Protocol> protocol = {}, const std::string& encoding = {});
/// Whether `file` has the form of detections rather than labels.
bool isDetectionsFile(const std::filesystem::path& file);

} // namespace partscope
