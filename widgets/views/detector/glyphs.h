#pragma once

#include "engine/features/feature_extractor.h"
#include "widgets/common/figure_painter.h"

#include <array>

namespace partscope {

/// Draws a HOG glyph per cell: a line along the edge orientation of each of its channels, with
/// brightness increasing with its value. Negative values are omitted.
void drawHogGlyphs(FigurePainter& painter, const QRectF& area, const FeatureMap& featureMap);

/// Draws `title` and `description` at the top of `area`, and moves the top of `area` below them. Returns the largest
/// rectangle with the aspect ratio of `contentSize` at the top left of the remaining area.
QRectF drawPanelTitle(FigurePainter& painter, QRectF& area, const QString& title, const QString& description,
                      QSizeF contentSize = {});

} // namespace partscope
