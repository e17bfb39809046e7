#pragma once

// Box editing geometry, shared by the drag preview and the committed result.

#include "engine/core/box.h"

#include <QPointF>

#include <vector>

namespace partscope {

bool isNearBox(const Box& box, QPointF point, double tolerance);
/// The edges of `box` within `tolerance` of `point`: one for a side, two for a corner.
Qt::Edges findNearbyEdges(const Box& box, QPointF point, double tolerance);
Qt::CursorShape getResizeCursor(Qt::Edges edges);

/// The box with corners `from` and `to`, rounded to integer pixels and clamped to `imageSize`.
Box createSnappedBox(QPointF from, QPointF to, Size imageSize);
/// Returns `box` with `edges` moved to the point `to`.
Box resizeBox(const Box& box, Qt::Edges edges, QPointF to, Size imageSize);
/// Rounds `delta` to integer pixels and clamps it so that no box moves further outside the image.
QPointF clampTranslation(const std::vector<Box>& boxes, QPointF delta, Size imageSize);

} // namespace partscope
