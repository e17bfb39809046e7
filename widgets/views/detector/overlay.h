#pragma once

#include "widgets/common/figure_painter.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {

struct OverlayStyle {
    bool groundTruthVisible = true;
    /// Also draws the unreported detections of the selected class.
    bool belowThresholdVisible = false;
    bool isClickable = true;
    /// If false, only the selected box has a tag, and the rest of the image is dimmed.
    bool tagsVisible = true;
};

/// Draws the ground truth and detections of the selected image, which occupies `imageRect`. False negatives are
/// highlighted.
void drawOverlay(FigurePainter& painter, const QRectF& imageRect, DetectorViewModel& viewModel, OverlayStyle style);

/// A sentence that describes how `candidate`, a detection of the selected class, matches the ground truth.
QString describeMatch(const ExplainedDetection& candidate, const DetectorViewModel& viewModel);
/// A sentence that names the cascade stage that rejected the object, with the actual and required values.
QString describeMiss(const ObjectTrace& trace, const DetectorViewModel& viewModel);

} // namespace partscope
