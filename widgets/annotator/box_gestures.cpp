#include "widgets/annotator/box_gestures.h"

namespace partscope {
namespace {

double snapToPixel(double position, int limit) {
    return std::clamp<double>(std::round(position), 0, limit);
}

} // namespace

bool isNearBox(const Box& box, QPointF point, double tolerance) {
    return point.x() >= box.x0 - tolerance && point.x() <= box.x1 + tolerance && point.y() >= box.y0 - tolerance &&
           point.y() <= box.y1 + tolerance;
}

Qt::Edges findNearbyEdges(const Box& box, QPointF point, double tolerance) {
    if (!isNearBox(box, point, tolerance)) {
        return {};
    }
    // At most a quarter of each dimension, so that the centre of a small box still starts a move.
    const double insetX = std::min(tolerance, box.width() / 4);
    const double insetY = std::min(tolerance, box.height() / 4);
    Qt::Edges edges;
    edges.setFlag(Qt::LeftEdge, point.x() < box.x0 + insetX).setFlag(Qt::RightEdge, point.x() >= box.x1 - insetX);
    edges.setFlag(Qt::TopEdge, point.y() < box.y0 + insetY).setFlag(Qt::BottomEdge, point.y() >= box.y1 - insetY);
    return edges;
}

Qt::CursorShape getResizeCursor(Qt::Edges edges) {
    const bool isHorizontal = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge);
    const bool isVertical = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (isHorizontal && isVertical) {
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor : Qt::SizeBDiagCursor;
    }
    return isHorizontal ? Qt::SizeHorCursor : Qt::SizeVerCursor;
}

Box createSnappedBox(QPointF from, QPointF to, Size imageSize) {
    return Box::fromCorners(snapToPixel(from.x(), imageSize.width), snapToPixel(from.y(), imageSize.height),
                            snapToPixel(to.x(), imageSize.width), snapToPixel(to.y(), imageSize.height));
}

Box resizeBox(const Box& box, Qt::Edges edges, QPointF to, Size imageSize) {
    const double x = snapToPixel(to.x(), imageSize.width);
    const double y = snapToPixel(to.y(), imageSize.height);
    const Box result =
        Box::fromCorners(edges.testFlag(Qt::LeftEdge) ? x : box.x0, edges.testFlag(Qt::TopEdge) ? y : box.y0,
                         edges.testFlag(Qt::RightEdge) ? x : box.x1, edges.testFlag(Qt::BottomEdge) ? y : box.y1);
    return {result.x0, result.y0, std::max(result.x1, result.x0 + 1), std::max(result.y1, result.y0 + 1)};
}

QPointF clampTranslation(const std::vector<Box>& boxes, QPointF delta, Size imageSize) {
    QPointF offset = delta.toPoint();
    for (const Box& box : boxes) {
        offset = {std::clamp(offset.x(), std::min(0.0, -box.x0), std::max(0.0, imageSize.width - box.x1)),
                  std::clamp(offset.y(), std::min(0.0, -box.y0), std::max(0.0, imageSize.height - box.y1))};
    }
    return offset;
}

} // namespace partscope
