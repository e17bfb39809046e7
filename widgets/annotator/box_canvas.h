#pragma once

#include "engine/core/box.h"
#include "widgets/annotator/image_viewport.h"

#include <QWidget>

#include <map>

namespace partscope {

class FigurePainter;

/// Displays an image on which boxes are drawn, selected, moved and resized. It emits a signal for each completed
/// gesture, and does not modify the items.
class BoxCanvas : public QWidget {
    Q_OBJECT

public:
    struct Item {
        /// Outline is the bounding box of a non-rectangular shape, and is not selectable.
        enum class Kind { Label, Difficult, Proposal, Outline };

        Box box;
        Kind kind = Kind::Label;
        QString tag;
        QColor colour;
    };

    BoxCanvas();

    /// If `image` is null, `message` is displayed instead.
    void setImage(std::shared_ptr<const DisplayImage> image, const QString& message = {});
    void setItems(std::vector<Item> items, std::vector<int> selection);
    const std::vector<Item>& items() const { return items_; }
    const std::vector<int>& selection() const { return selection_; }
    void setSelection(std::vector<int> selection);

    /// The next drag or pair of clicks draws a box, even over an existing one.
    void enterDrawMode();
    /// Cancels the active gesture; if there is none, clears the selection.
    void cancelGesture();
    bool isGestureActive() const { return gesture_ != Gesture::None; }
    void setDrawingColour(const QColor& colour) { drawingColour_ = colour; }
    void toggleBoxes();
    /// While set, the wheel emits wheelStepped() instead of zooming, unless Ctrl is held.
    void setWheelStepping(bool isStepping) { isWheelStepping_ = isStepping; }

    ImageViewport& viewport() { return viewport_; }
    Size imageSize() const { return {viewport_.imageSize().width(), viewport_.imageSize().height()}; }
    /// Anchored at the cursor, or at the centre if the cursor is outside the widget.
    void setZoom(double scale);

Q_SIGNALS:
    void boxDrawn(const partscope::Box& box);
    void boxesMoved(const std::map<int, partscope::Box>& boxesByItem);
    void selectionChanged();
    /// A click outside every box while nothing was selected, or any click with Alt. `point` is in image pixels.
    void pointClicked(QPointF point);
    /// `stepCount` is positive towards the user.
    void wheelStepped(int stepCount);
    void doubleClicked();
    void gestureEnded();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* /*event*/) override { viewport_.setArea(size(), devicePixelRatio()); }
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    enum class Gesture { None, Draw, SecondCorner, Move, Resize, RubberBand, Pan };

    bool isSelected(int itemIndex) const { return std::ranges::binary_search(selection_, itemIndex); }
    /// Indices of the items at `point`, in ascending order of area.
    std::vector<int> findItems(QPointF point) const;
    /// The edges of selected boxes take priority over the corners of other boxes.
    std::pair<int, Qt::Edges> findHandle(QPointF point) const;
    void beginLeftButtonGesture(Qt::KeyboardModifiers modifiers);
    void handleClick(Qt::KeyboardModifiers modifiers);
    void finishDrag();
    /// The new box of each item that the active gesture moves or resizes.
    std::map<int, Box> computeDraggedBoxes() const;
    void paintItems(FigurePainter& painter) const;
    void paintGuides(FigurePainter& painter) const;
    void updateCursor();

    ImageViewport viewport_;
    QString message_;
    std::vector<Item> items_;
    std::vector<int> selection_;
    QColor drawingColour_ = Qt::white;
    bool isWheelStepping_ = false;
    /// Accumulates the small deltas of a touchpad.
    int wheelAngle_ = 0;
    bool isDrawMode_ = false;
    bool areBoxesHidden_ = false;

    Gesture gesture_ = Gesture::None;
    bool isDragging_ = false;
    bool isPressOnSelection_ = false;
    /// Whether a click would only deselect.
    bool isPressDeselecting_ = false;
    std::pair<int, Qt::Edges> handle_;
    /// In image coordinates.
    QPointF pressPoint_;
    /// In widget coordinates.
    QPointF cursorPoint_;
    bool isHovered_ = false;
};

} // namespace partscope
