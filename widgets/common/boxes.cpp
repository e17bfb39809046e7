#include "widgets/common/boxes.h"

namespace partscope {

void drawBox(FigurePainter& painter, const QRectF& area, const BoxStyle& style) {
    const QRectF screenRect = painter.worldTransform().mapRect(area);
    painter.save();
    painter.setWorldTransform({});
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setBrush(Qt::NoBrush);
    // QPainter draws 1-pixel lines many times faster than wider ones.
    const auto drawBorder = [&](double offset, const QColor& colour) {
        painter.setPen(QPen(colour, 0));
        painter.drawRect(screenRect.adjusted(-offset, -offset, offset, offset));
    };
    if (style.penStyle == Qt::SolidLine) {
        drawBorder(1, QColor(0, 0, 0, 150));
        drawBorder(0, style.colour);
        drawBorder(-1, style.colour);
    } else {
        // Both pens use the same dash pattern in pixels, so that the gaps stay transparent.
        const double dashLength = style.penStyle == Qt::DotLine ? 3 : 7;
        for (QPen pen : {QPen(QColor(0, 0, 0, 130), 4), QPen(style.colour, 2)}) {
            pen.setCapStyle(Qt::FlatCap);
            pen.setDashPattern({dashLength / pen.widthF(), 5 / pen.widthF()});
            painter.setPen(pen);
            painter.drawRect(screenRect & painter.bounds.adjusted(-4, -4, 4, 4));
        }
    }
    if (style.isSelected) {
        painter.fillRect(screenRect, applyAlpha(style.colour, 0.16));
        drawBorder(1, Qt::white);
    }
    if (!style.tag.isEmpty()) {
        constexpr double kTagHeight = 15;
        const double minTop = painter.hasClipping() ? painter.clipBoundingRect().top() : 0;
        const double top = screenRect.top() - kTagHeight < minTop ? screenRect.top() : screenRect.top() - kTagHeight;
        const double maxWidth = style.isSelected ? 260 : std::max(screenRect.width() + 2, 110.0);
        const double width = std::min(painter.measureText(style.tag, TextStyle::Small) + 8, maxWidth);
        const QRectF tagRect(screenRect.left() - 1, top, width, kTagHeight);
        const bool isSolid = style.penStyle == Qt::SolidLine;
        painter.fillRect(tagRect, isSolid ? style.colour : QColor(16, 18, 24, 215));
        painter.drawLabel(tagRect.adjusted(4, 0, -3, 0), style.tag, TextStyle::Small, Qt::AlignLeft,
                          isSolid ? QColor(16, 18, 24) : style.colour);
    }
    painter.restore();
}

} // namespace partscope
