#include "widgets/common/figure_widget.h"

#include "widgets/base/ui_text.h"

#include <QMouseEvent>
#include <QToolTip>

#include <ranges>

namespace partscope {

FigureWidget::FigureWidget(PaintCallback paintCallback, const char* name) : paintCallback_(std::move(paintCallback)) {
    setObjectName(name);
    setAccessibleName(Ui::tr("Figure"));
    setMouseTracking(true);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void FigureWidget::drawZoomable(FigurePainter& painter, const QRectF& area, const std::function<void()>& drawContent) {
    zoomArea_ = area;
    painter.save();
    painter.setClipRect(area);
    painter.translate(panOffset_);
    painter.scale(zoom_, zoom_);
    drawContent();
    painter.restore();
}

void FigureWidget::resetZoom() {
    zoom_ = 1;
    setPanOffset({});
}

void FigureWidget::applyMagnification() {
    const double scaleFactor = getMagnification(*this) / std::exchange(magnification_, getMagnification(*this));
    if (minimumWidth() == maximumWidth()) {
        setFixedWidth(qRound(scaleFactor * minimumWidth()));
    }
    if (minimumHeight() == maximumHeight()) {
        setFixedHeight(qRound(scaleFactor * minimumHeight()));
    }
}

QRectF FigureWidget::getHotspotArea(const QString& name) const {
    const auto it = std::ranges::find(hotspots_, name, &Hotspot::name);
    const double scale = getMagnification(*this);
    return it == hotspots_.end() ? QRectF() : QTransform::fromScale(scale, scale).mapRect(it->area);
}

const Hotspot* FigureWidget::findHotspot(QPointF position) const {
    const auto it = std::ranges::find_if(std::views::reverse(hotspots_),
                                         [&](const Hotspot& hotspot) { return hotspot.area.contains(position); });
    return it == hotspots_.rend() ? nullptr : &*it;
}

void FigureWidget::setPanOffset(QPointF offset) {
    // Clamps the offset so that the content covers zoomArea_.
    const QPointF minOffset = (1 - zoom_) * zoomArea_.bottomRight();
    const QPointF maxOffset = (1 - zoom_) * zoomArea_.topLeft();
    panOffset_ = {std::min(std::max(offset.x(), minOffset.x()), maxOffset.x()),
                  std::min(std::max(offset.y(), minOffset.y()), maxOffset.y())};
    update();
}

QPointF FigureWidget::getLogicalPosition(const QSinglePointEvent& event) const {
    return event.position() / getMagnification(*this);
}

bool FigureWidget::dispatchDrag(QPointF position) {
    const Hotspot* hotspot = pressPosition_ ? findHotspot(*pressPosition_) : nullptr;
    if (!hotspot || !hotspot->onDrag) {
        return false;
    }
    const Hotspot dragTarget = *hotspot;
    // A fast drag produces sparse mouse events, so positions are interpolated at most 12 pixels apart.
    const QLineF path(isDragging_ ? lastDragPosition_ : position, position);
    const int stepCount = 1 + static_cast<int>(path.length() / 12);
    for (int step = 1; step <= stepCount; ++step) {
        const QPointF offset = path.pointAt(1.0 * step / stepCount) - dragTarget.area.topLeft();
        dragTarget.onDrag({offset.x() / dragTarget.area.width(), offset.y() / dragTarget.area.height()});
    }
    lastDragPosition_ = position;
    return true;
}

bool FigureWidget::event(QEvent* event) {
    if (event->type() == QEvent::Resize) {
        resetZoom();
    }
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* helpEvent = static_cast<QHelpEvent*>(event);
    const Hotspot* hotspot = findHotspot(QPointF(helpEvent->pos()) / getMagnification(*this));
    QToolTip::showText(helpEvent->globalPos(),
                       hotspot && !hotspot->toolTip.isEmpty() ? toPlainToolTip(hotspot->toolTip) : QString(), this);
    return true;
}

void FigureWidget::paintEvent(QPaintEvent* /*event*/) {
    FigurePainter painter(*this, hotspots_);
    paintCallback_(painter);
    const std::vector<const Hotspot*> targets = listClickableHotspots();
    setFocusPolicy(targets.empty() ? Qt::NoFocus : Qt::TabFocus);
    if (hasFocus() && !targets.empty()) {
        painter.resetTransform();
        painter.scale(getMagnification(*this), getMagnification(*this));
        painter.setPen(QPen(painter.theme.accent, 2, Qt::DotLine));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(targets[focusIndex_ % targets.size()]->area);
    }
}

void FigureWidget::keyPressEvent(QKeyEvent* event) {
    const std::vector<const Hotspot*> targets = listClickableHotspots();
    const bool isPrevious = event->key() == Qt::Key_Left || event->key() == Qt::Key_Up;
    if (!targets.empty() && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)) {
        activateHotspot(*targets[focusIndex_ % targets.size()]);
    } else if (!targets.empty() && (isPrevious || event->key() == Qt::Key_Right || event->key() == Qt::Key_Down)) {
        focusIndex_ = (focusIndex_ + (isPrevious ? targets.size() - 1 : 1)) % targets.size();
        setAccessibleDescription(targets[focusIndex_]->toolTip);
        update();
    } else {
        event->ignore();
    }
}

std::vector<const Hotspot*> FigureWidget::listClickableHotspots() const {
    std::vector<const Hotspot*> targets;
    for (const Hotspot& hotspot : hotspots_) {
        if (hotspot.onClick && !hotspot.area.isEmpty()) {
            targets.push_back(&hotspot);
        }
    }
    return targets;
}

void FigureWidget::activateHotspot(const Hotspot& hotspot) {
    // Copied because the callback may repaint, which invalidates `hotspot`.
    const auto callback = hotspot.onClick;
    callback();
    update();
}

void FigureWidget::wheelEvent(QWheelEvent* event) {
    if (!zoomArea_.contains(getLogicalPosition(*event))) {
        event->ignore();
        return;
    }
    const QPointF anchor = (getLogicalPosition(*event) - panOffset_) / zoom_;
    zoom_ = std::clamp(zoom_ * std::pow(1.25, event->angleDelta().y() / 120.0), 1.0, 16.0);
    setPanOffset(getLogicalPosition(*event) - zoom_ * anchor);
}

void FigureWidget::mousePressEvent(QMouseEvent* event) {
    pressPosition_ = getLogicalPosition(*event);
    isDragging_ = false;
    isDragging_ = dispatchDrag(getLogicalPosition(*event));
}

void FigureWidget::mouseMoveEvent(QMouseEvent* event) {
    const QPointF position = getLogicalPosition(*event);
    if (dispatchDrag(position)) {
        return;
    }
    if (pressPosition_ && zoom_ > 1 && (isDragging_ || (position - *pressPosition_).manhattanLength() > 4)) {
        isDragging_ = true;
        setPanOffset(panOffset_ + position - *pressPosition_);
        pressPosition_ = position;
        setCursor(Qt::ClosedHandCursor);
        return;
    }
    const Hotspot* hotspot = findHotspot(position);
    const Qt::CursorShape fallbackCursor = hotspot && hotspot->onDrag ? Qt::CrossCursor : Qt::ArrowCursor;
    setCursor(hotspot && hotspot->onClick ? Qt::PointingHandCursor : fallbackCursor);
}

void FigureWidget::mouseReleaseEvent(QMouseEvent* event) {
    const Hotspot* hotspot = findHotspot(getLogicalPosition(*event));
    const bool isClick = pressPosition_ && !isDragging_ && event->button() == Qt::LeftButton;
    pressPosition_.reset();
    unsetCursor();
    if (isClick && hotspot && hotspot->onClick) {
        activateHotspot(*hotspot);
    }
}

void FigureWidget::mouseDoubleClickEvent(QMouseEvent* event) {
    if (zoomArea_.contains(getLogicalPosition(*event))) {
        resetZoom();
    } else {
        mousePressEvent(event);
    }
}

} // namespace partscope
