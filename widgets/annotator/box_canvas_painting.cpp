#include "engine/core/sequences.h"
#include "widgets/annotator/box_canvas.h"
#include "widgets/annotator/box_gestures.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/boxes.h"

namespace partscope {
namespace {

void drawHandles(FigurePainter& painter, const QRectF& box) {
    painter.setPen(QPen(QColor(16, 18, 24), 1));
    painter.setBrush(Qt::white);
    for (int handleIndex = 0; handleIndex < 9; ++handleIndex) {
        const auto [row, column] = std::div(handleIndex, 3);
        if ((row != 1 || column != 1) && (column != 1 || box.width() > 28) && (row != 1 || box.height() > 28)) {
            painter.drawRect(
                QRectF(box.left() + column * box.width() / 2 - 3, box.top() + row * box.height() / 2 - 3, 6, 6));
        }
    }
}

} // namespace

void BoxCanvas::paintEvent(QPaintEvent* /*event*/) {
    std::vector<Hotspot> unusedHotspots;
    FigurePainter painter(*this, unusedHotspots);
    painter.fillRoundedRect(painter.bounds, painter.theme.window, 7);
    if (imageSize().isEmpty()) {
        QRectF area = painter.bounds.adjusted(60, height() / 2.0 - 20, -60, 0);
        painter.drawParagraph(area, message_, TextStyle::Body, Qt::AlignHCenter);
        return;
    }
    viewport_.setArea(size(), devicePixelRatio());
    painter.drawImage(0, 0, viewport_.renderImage());
    if (!areBoxesHidden_) {
        paintItems(painter);
    }
    paintGuides(painter);
    if (const QString statusText = areBoxesHidden_ ? Ui::tr("Boxes are hidden. Press T to show them.") : message_;
        !statusText.isEmpty()) {
        const QRectF statusRect(0, height() - 26, width(), 26);
        painter.fillRect(statusRect, applyAlpha(painter.theme.card, 0.92));
        painter.drawLabel(statusRect, statusText, TextStyle::Compact, Qt::AlignHCenter);
    }
}

void BoxCanvas::paintItems(FigurePainter& painter) const {
    // More tags than this would occlude the image.
    constexpr int kMaxTags = 80;
    constexpr std::array kPenStyles{Qt::SolidLine, Qt::DotLine, Qt::DashLine, Qt::DashDotLine};
    const std::map<int, Box> draggedBoxes = computeDraggedBoxes();
    const auto getScreenRect = [&](int item) {
        const Box& box = draggedBoxes.contains(item) ? draggedBoxes.at(item) : items_[item].box;
        return viewport_.toScreen().mapRect(toRect(box));
    };
    const auto isInView = [&](int i) { return getScreenRect(i).adjusted(-2, -2, 2, 2).intersects(painter.bounds); };
    std::vector<int> visibleIndices = filterToVector(makeIndices(sizeOf(items_)), isInView);
    std::ranges::stable_partition(visibleIndices, [&](int item) { return !isSelected(item); });
    const bool canHover = isHovered_ && !isGestureActive() && !isDrawMode_;
    const std::vector<int> hitIndices = canHover ? findItems(viewport_.toImage(cursorPoint_)) : std::vector<int>();
    const bool isSmallSelection = sizeOf(selection_) <= kMaxTags;
    for (const int i : visibleIndices) {
        const Item& item = items_[i];
        const bool isHovered = !hitIndices.empty() && hitIndices.front() == i;
        if (isHovered) {
            painter.fillRect(getScreenRect(i), applyAlpha(item.colour, 0.14));
        }
        const bool hasTag = sizeOf(visibleIndices) <= kMaxTags || isHovered || (isSmallSelection && isSelected(i));
        const Qt::PenStyle penStyle = kPenStyles.at(static_cast<int>(item.kind));
        drawBox(painter, getScreenRect(i), {item.colour, penStyle, isSelected(i), hasTag ? item.tag : QString()});
        if (isSmallSelection && isSelected(i)) {
            drawHandles(painter, getScreenRect(i));
        }
    }
}

void BoxCanvas::paintGuides(FigurePainter& painter) const {
    using enum Gesture;
    if (isHovered_ && cursor().shape() == Qt::CrossCursor && gesture_ != RubberBand) {
        painter.setRenderHint(QPainter::Antialiasing, false);
        for (const QPen& pen : {QPen(QColor(0, 0, 0, 110), 0), QPen(QColor(255, 255, 255, 220), 0, Qt::DashLine)}) {
            painter.setPen(pen);
            painter.drawLine(QLineF(0, cursorPoint_.y(), width(), cursorPoint_.y()));
            painter.drawLine(QLineF(cursorPoint_.x(), 0, cursorPoint_.x(), height()));
        }
    }
    if ((gesture_ == Draw || gesture_ == SecondCorner || gesture_ == RubberBand) && isDragging_) {
        const Box box = createSnappedBox(pressPoint_, viewport_.toImage(cursorPoint_), imageSize());
        const BoxStyle drawStyle{drawingColour_, Qt::SolidLine, true,
                                 QString("%1 × %2").arg(box.width()).arg(box.height())};
        drawBox(painter, viewport_.toScreen().mapRect(toRect(box)),
                gesture_ == RubberBand ? BoxStyle{Qt::white, Qt::DotLine} : drawStyle);
    }
}

} // namespace partscope
