#pragma once

#include "engine/core/image.h"
#include "engine/hierarchy/class_graph.h"
#include "engine/numeric/kde.h"
#include "widgets/common/figure_painter.h"

namespace partscope {

/// Renders `belief` as a translucent heat map from 1% of its peak upwards, with one sample per `stride` pixels.
QImage renderHeatMap(const Kde& belief, const Image& image, int stride);

/// Draws `image` dimmed, and leaves `painter` in the coordinates of `workingImage`, its downscaled copy.
void drawBackdrop(FigurePainter& painter, QRectF area, const Image& image, const Image& workingImage,
                  int dimAlpha = 105);

/// Outlines the node's patch at the pose `frame`, in image coordinates.
void drawPatchOutline(FigurePainter& painter, const ClassGraph& graph, int nodeIndex, const AffineFrame& frame,
                      const QColor& colour, double width = 1.5);

} // namespace partscope
