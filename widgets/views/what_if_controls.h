#pragma once

// Components shared by the "What if" views of both models.

#include "widgets/common/figure_painter.h"
#include "widgets/views/view_model.h"

class QLayout;

namespace partscope {

inline constexpr const char* kWhatIfHelp = "Drag over the image to occlude it, or use the controls. The changes apply "
                                           "to all views until you select another image.";

/// A layout with `figure` above the rotation, scale and blur controls.
QLayout* createPerturbationLayout(QWidget* figure, ViewModel& viewModel);

/// Draws `image` fitted to `area`, with a hotspot that adds occlusions on drag. Returns the image rectangle.
QRectF drawOccludableImage(FigurePainter& painter, const QRectF& area, const Image& image, ViewModel& viewModel);

/// Draws `score` against `baselineScore`, both in [0, 1], at the top of `area`, and moves the top of `area` below it.
void drawScoreChange(FigurePainter& painter, QRectF& area, const QString& name, double baselineScore, double score);

} // namespace partscope
