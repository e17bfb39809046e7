#pragma once

#include "widgets/common/figure_painter.h"

#include <optional>

class QSinglePointEvent;

namespace partscope {

/// A widget painted by a callback that also registers its hotspots. One area supports wheel zoom, drag to pan and
/// double click to reset. With keyboard focus, the arrow keys cycle through the clickable hotspots and Enter activates
/// one.
class FigureWidget : public QWidget {
public:
    using PaintCallback = std::function<void(FigurePainter&)>;

    /// `name` is the Qt object name.
    explicit FigureWidget(PaintCallback paintCallback, const char* name = "");

    /// For the paint callback: calls `drawContent` clipped to `area`, with the current zoom and pan applied.
    void drawZoomable(FigurePainter& painter, const QRectF& area, const std::function<void()>& drawContent);

    void resetZoom();
    /// Rescales a fixed width or height to the current magnification.
    void applyMagnification();

    /// The area of the hotspot called `name` in the last paint event; empty if there was none.
    QRectF getHotspotArea(const QString& name) const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    const Hotspot* findHotspot(QPointF position) const;
    std::vector<const Hotspot*> listClickableHotspots() const;
    void activateHotspot(const Hotspot& hotspot);
    void setPanOffset(QPointF offset);
    QPointF getLogicalPosition(const QSinglePointEvent& event) const;
    /// Returns true if the mouse was pressed on a draggable hotspot.
    bool dispatchDrag(QPointF position);

    PaintCallback paintCallback_;
    std::vector<Hotspot> hotspots_;
    std::size_t focusIndex_ = 0;
    QRectF zoomArea_;
    double magnification_ = 1;
    double zoom_ = 1;
    QPointF panOffset_;
    std::optional<QPointF> pressPosition_;
    QPointF lastDragPosition_;
    bool isDragging_ = false;
};

} // namespace partscope
