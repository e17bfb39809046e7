#pragma once

// Box overlays. Line widths and text sizes are in screen pixels, independent of the zoom.

#include "engine/core/box.h"
#include "widgets/common/figure_painter.h"

namespace partscope {

inline QRectF toRect(const Box& box) {
    return {box.x0, box.y0, box.width(), box.height()};
}

struct BoxStyle {
    QColor colour;
    Qt::PenStyle penStyle = Qt::SolidLine;
    bool isSelected = false;
    /// Text drawn at the top left corner; omitted if empty.
    QString tag;
};

/// `area` is in the painter's logical coordinates.
void drawBox(FigurePainter& painter, const QRectF& area, const BoxStyle& style);

} // namespace partscope
