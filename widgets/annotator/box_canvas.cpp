#include "widgets/annotator/box_canvas.h"

#include "engine/core/sequences.h"
#include "widgets/annotator/box_gestures.h"
#include "widgets/base/ui_text.h"

#include <QMouseEvent>

namespace partscope {

/// In screen pixels.
constexpr double kHitTolerance = 6;
constexpr double kMinDragDistance = 4;
constexpr Qt::KeyboardModifiers kMultiSelectModifiers = Qt::ShiftModifier | Qt::ControlModifier;

BoxCanvas::BoxCanvas() {
    setObjectName("canvas");
    setAccessibleName(Ui::tr("Image"));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void BoxCanvas::setImage(std::shared_ptr<const DisplayImage> image, const QString& message) {
    gesture_ = Gesture::None;
    message_ = message;
    viewport_.setImage(std::move(image));
    update();
}

void BoxCanvas::setItems(std::vector<Item> items, std::vector<int> selection) {
    // A move or resize refers to indices of the old items, so it is cancelled.
    gesture_ = gesture_ == Gesture::Move || gesture_ == Gesture::Resize ? Gesture::None : gesture_;
    items_ = std::move(items);
    setSelection(std::move(selection));
}

void BoxCanvas::setSelection(std::vector<int> selection) {
    std::erase_if(selection, [&](int itemIndex) {
        return itemIndex < 0 || itemIndex >= sizeOf(items_) || items_[itemIndex].kind == Item::Kind::Outline;
    });
    std::ranges::sort(selection);
    selection.erase(std::ranges::unique(selection).begin(), selection.end());
    selection_ = std::move(selection);
    update();
    Q_EMIT selectionChanged();
}

void BoxCanvas::enterDrawMode() {
    isDrawMode_ = true;
    areBoxesHidden_ = false;
    setSelection({});
    updateCursor();
}

void BoxCanvas::cancelGesture() {
    setSelection(isGestureActive() ? selection_ : std::vector<int>());
    gesture_ = Gesture::None;
    isDrawMode_ = false;
    updateCursor();
    Q_EMIT gestureEnded();
}

void BoxCanvas::toggleBoxes() {
    areBoxesHidden_ = !areBoxesHidden_;
    setSelection({});
}

void BoxCanvas::setZoom(double scale) {
    viewport_.setZoom(scale, isHovered_ ? cursorPoint_ : QRectF(rect()).center());
    update();
}

std::vector<int> BoxCanvas::findItems(QPointF point) const {

    std::vector<int> hitIndices = filterToVector(makeIndices(areBoxesHidden_ ? 0 : sizeOf(items_)), [&](int i) {
        return items_[i].kind != Item::Kind::Outline && isNearBox(items_[i].box, point, 2 / viewport_.scale());
    });
    std::ranges::stable_sort(hitIndices, {}, [&](int itemIndex) { return items_[itemIndex].box.area(); });
    return hitIndices;
}

std::pair<int, Qt::Edges> BoxCanvas::findHandle(QPointF point) const {
    const double tolerance = kHitTolerance / viewport_.scale();
    for (const int itemIndex : selection_) {
        if (const Qt::Edges edges = findNearbyEdges(items_[itemIndex].box, point, tolerance); edges != 0) {
            return {itemIndex, edges};
        }
    }
    for (const int itemIndex : findItems(point)) {
        const Qt::Edges edges = findNearbyEdges(items_[itemIndex].box, point, tolerance);
        if (edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge) && edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge)) {
            return {itemIndex, edges};
        }
    }
    return {-1, {}};
}

std::map<int, Box> BoxCanvas::computeDraggedBoxes() const {
    const QPointF endPoint = viewport_.toImage(cursorPoint_);
    std::map<int, Box> boxes;
    if (isDragging_ && gesture_ == Gesture::Resize) {
        boxes[handle_.first] = resizeBox(items_[handle_.first].box, handle_.second, endPoint, imageSize());
    } else if (isDragging_ && gesture_ == Gesture::Move) {
        const auto getBox = [&](int itemIndex) { return items_[itemIndex].box; };
        const QPointF offset = clampTranslation(mapToVector(selection_, getBox), endPoint - pressPoint_, imageSize());
        for (const int itemIndex : selection_) {
            boxes[itemIndex] = getBox(itemIndex).translated(offset.x(), offset.y());
        }
    }
    return boxes;
}

void BoxCanvas::wheelEvent(QWheelEvent* event) {
    if (isWheelStepping_ && !event->modifiers().testFlag(Qt::ControlModifier)) {
        const auto [stepCount, remainder] =
            std::div(wheelAngle_ - event->angleDelta().y(), QWheelEvent::DefaultDeltasPerStep);
        wheelAngle_ = remainder;
        Q_EMIT wheelStepped(stepCount);
        return;
    }
    viewport_.setZoom(viewport_.scale() * std::pow(1.25, event->angleDelta().y() / 120.0), event->position());
    update();
}

void BoxCanvas::mousePressEvent(QMouseEvent* event) {
    cursorPoint_ = event->position();
    if (imageSize().isEmpty() || isGestureActive()) {
        return;
    }
    pressPoint_ = viewport_.toImage(cursorPoint_);
    isDragging_ = false;
    if (event->button() == Qt::LeftButton) {
        beginLeftButtonGesture(event->modifiers());
    } else {
        gesture_ = Gesture::Pan;
        setCursor(Qt::ClosedHandCursor);
    }
}

void BoxCanvas::beginLeftButtonGesture(Qt::KeyboardModifiers modifiers) {
    const std::vector<int> hitIndices = findItems(pressPoint_);
    handle_ = findHandle(pressPoint_);
    isPressDeselecting_ = !selection_.empty() && !isWheelStepping_;
    isPressOnSelection_ = std::ranges::any_of(hitIndices, [&](int itemIndex) { return isSelected(itemIndex); });
    if (!isDrawMode_ && modifiers.testAnyFlags(kMultiSelectModifiers)) {
        gesture_ = Gesture::RubberBand;
    } else if (!isDrawMode_ && handle_.first >= 0) {
        gesture_ = Gesture::Resize;
        setSelection({handle_.first});
    } else if (!isDrawMode_ && !hitIndices.empty()) {
        gesture_ = Gesture::Move;
        setSelection(isPressOnSelection_ ? selection_ : std::vector{hitIndices.front()});
    } else {
        gesture_ = Gesture::Draw;
        setSelection({});
    }
}

void BoxCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (gesture_ == Gesture::Pan) {
        viewport_.panBy(event->position() - cursorPoint_);
    }
    cursorPoint_ = event->position();
    isHovered_ = true;
    const double dragDistance = (viewport_.toScreen().map(pressPoint_) - cursorPoint_).manhattanLength();
    isDragging_ = isDragging_ || (isGestureActive() && dragDistance >= kMinDragDistance);
    if (!isGestureActive()) {
        updateCursor();
    }
    update();
}

void BoxCanvas::mouseReleaseEvent(QMouseEvent* event) {
    if (!isGestureActive() || (gesture_ != Gesture::Pan && event->button() != Qt::LeftButton)) {
        return;
    }
    mouseMoveEvent(event);
    if (gesture_ == Gesture::Draw && isDrawMode_ && !isDragging_) {
        gesture_ = Gesture::SecondCorner;
        return;
    }
    isDragging_ ? finishDrag() : handleClick(event->modifiers());
    gesture_ = Gesture::None;
    updateCursor();
    Q_EMIT gestureEnded();
}

/// Repeated clicks at one position cycle through the overlapping boxes.
void BoxCanvas::handleClick(Qt::KeyboardModifiers modifiers) {
    const std::vector<int> hitIndices = findItems(pressPoint_);
    const bool isPlainClick = gesture_ == Gesture::Draw && !isPressDeselecting_ && !areBoxesHidden_;
    if (isPlainClick || (gesture_ != Gesture::Pan && modifiers.testFlag(Qt::AltModifier))) {
        if (QRectF({}, viewport_.imageSize()).contains(pressPoint_)) {
            Q_EMIT pointClicked(pressPoint_);
        }
        return;
    }
    if (hitIndices.empty()) {
        return;
    }
    if (modifiers.testAnyFlags(kMultiSelectModifiers)) {
        std::vector<int> newSelection = selection_;
        if (std::erase(newSelection, hitIndices.front()) == 0) {
            newSelection.push_back(hitIndices.front());
        }
        setSelection(newSelection);
    } else if (gesture_ == Gesture::Move && isPressOnSelection_) {
        const auto currentIndex = std::ranges::find(hitIndices, selection_.front()) - hitIndices.begin();
        setSelection({hitIndices[selection_.size() == 1 ? (currentIndex + 1) % hitIndices.size() : 0]});
    }
}

void BoxCanvas::finishDrag() {
    const std::map<int, Box> boxes = computeDraggedBoxes();
    const Box dragBox = createSnappedBox(pressPoint_, viewport_.toImage(cursorPoint_), imageSize());
    const Gesture gesture = std::exchange(gesture_, Gesture::None);
    if (gesture == Gesture::RubberBand) {
        setSelection(filterToVector(makeIndices(sizeOf(items_)), [&](int itemIndex) {
            return isSelected(itemIndex) || computeIntersectionOverArea(items_[itemIndex].box, dragBox) >= 0.5;
        }));
    } else if ((gesture == Gesture::Draw || gesture == Gesture::SecondCorner) &&
               std::min(dragBox.width(), dragBox.height()) * viewport_.scale() >= kMinDragDistance) {
        isDrawMode_ = false;
        areBoxesHidden_ = false;
        Q_EMIT boxDrawn(dragBox);
    } else if (std::ranges::any_of(boxes, [&](const auto& entry) { return entry.second != items_[entry.first].box; })) {
        Q_EMIT boxesMoved(boxes);
    }
}

void BoxCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const std::vector<int> hitIndices = findItems(viewport_.toImage(event->position()));
    // Over overlapping boxes, a double click counts as two clicks that cycle the selection.
    if (event->button() == Qt::LeftButton && !isDrawMode_ && hitIndices.size() == 1 && selection_ == hitIndices) {
        Q_EMIT doubleClicked();
    } else {
        mousePressEvent(event);
    }
}

void BoxCanvas::leaveEvent(QEvent* /*event*/) {
    isHovered_ = false;
    update();
}

void BoxCanvas::updateCursor() {
    const QPointF point = viewport_.toImage(cursorPoint_);
    const auto [itemIndex, edges] = findHandle(point);
    if (!isDrawMode_ && itemIndex >= 0) {
        setCursor(getResizeCursor(edges));
    } else {
        setCursor(isDrawMode_ || findItems(point).empty() ? Qt::CrossCursor : Qt::SizeAllCursor);
    }
}

} // namespace partscope
