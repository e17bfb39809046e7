#include "app/annotate/box_editor.h"

#include "widgets/annotator/box_gestures.h"
#include "widgets/annotator/class_panel.h"
#include "widgets/base/ui_text.h"

namespace partscope {
namespace {

using Kind = BoxCanvas::Item::Kind;

constexpr double kDuplicateIou = 0.6;

Annotation toAnnotation(const Proposal& proposal) {
    return {proposal.classes.front(), proposal.box.rounded()};
}

/// A predicate for annotations or proposals that cover the same object as `box`.
auto isDuplicateOf(const Box& box) {
    return [box](const auto& item) { return computeIou(item.box, box) > kDuplicateIou; };
}

BoxCanvas::Item toCanvasItem(const Annotation& object, const QColor& colour) {
    if (object.isDifficult || object.isCrowd) {
        return {object.box, Kind::Difficult,
                toQString(object.label) + (object.isCrowd ? Ui::tr(" · crowd") : Ui::tr(" · difficult")), colour};
    }
    return {object.box, Kind::Label, toQString(object.label), colour};
}

BoxCanvas::Item toCanvasItem(const Proposal& proposal, const QColor& colour) {
    const QString score = proposal.score < 1 ? " " + formatNumber(std::min(99.F, 100 * proposal.score), 0) + "%" : "";
    return {proposal.box, Kind::Proposal, toQString(proposal.classes.front()) + "?" + score, colour};
}

} // namespace

BoxEditor::BoxEditor(AnnotationDocument& document, ProposalController& controller, BoxCanvas& canvas)
    : document_(document), controller_(controller), canvas_(canvas) {
    connect(&document, &AnnotationDocument::aboutToClose, this, [this] { imageIndex_ = previousIndex_ = -1; });
    connect(&document, &AnnotationDocument::datasetOpened, this, [this] { showImage(-1); });
    connect(&document, &AnnotationDocument::imagesChanged, this, &BoxEditor::refreshCanvas);
    connect(&document, &AnnotationDocument::classesChanged, this, &BoxEditor::refreshCanvas);
    // Defer the refresh until the current gesture ends.
    connect(&controller, &ProposalController::proposalsChanged, this, [this] {
        needsRefresh_ = true;
        if (!canvas_.isGestureActive()) {
            refreshCanvas();
        }
    });
    connect(&canvas, &BoxCanvas::gestureEnded, this, [this] {
        discardUnselectedAlternatives();
        if (needsRefresh_) {
            refreshCanvas();
        }
    });
    connect(&canvas, &BoxCanvas::selectionChanged, this, &BoxEditor::discardUnselectedAlternatives);
    connect(&canvas, &BoxCanvas::pointClicked, this, &BoxEditor::requestAlternatives);
    connect(&canvas, &BoxCanvas::wheelStepped, this,
            [this](int stepCount) { showAlternative(alternativeIndex_ + stepCount); });
    connect(&canvas, &BoxCanvas::boxDrawn, this, &BoxEditor::addDrawnBox);
    connect(&canvas, &BoxCanvas::boxesMoved, this, [this](const std::map<int, Box>& boxes) { moveBoxes(boxes, 0); });
    connect(&canvas, &BoxCanvas::doubleClicked, this, &BoxEditor::showClassDialog);
}

void BoxEditor::showImage(int imageIndex) {
    previousIndex_ = imageIndex_ >= 0 && imageIndex != imageIndex_ ? imageIndex_ : previousIndex_;
    imageIndex_ = imageIndex;
    pinnedProposals_.clear();
    alternatives_.clear();
    nudgedItems_.clear();
    needsRefresh_ = false;
    updateTimer_.invalidate();
    canvas_.setSelection({});
    refreshCanvas();
}

Proposals BoxEditor::collectProposals() const {
    const AnnotationRecord& record = document_.getRecord(imageIndex_);
    Proposals result = pinnedProposals_;
    if (record.reviewStatus != ReviewStatus::Reviewed) {
        const auto toProposal = [](const Annotation& object) {
            return Proposal{object.box, object.score.value_or(1), {object.label}};
        };
        Proposals candidates = mapToVector(record.proposals, toProposal);
        candidates.append_range(controller_.getProposals(imageIndex_));
        std::ranges::copy_if(candidates, std::back_inserter(result), [&](const Proposal& proposal) {
            return std::ranges::none_of(result, isDuplicateOf(proposal.box));
        });
    }
    result = filterPendingProposals(std::move(result), record.toAnnotatedImage().objects, record.rejectedProposals,
                                    controller_.threshold());
    if (!alternatives_.empty()) {
        std::erase_if(result, isDuplicateOf(alternatives_[alternativeIndex_].box));
        result.insert(result.begin(), alternatives_[alternativeIndex_]);
    }
    return result;
}

bool BoxEditor::hasStoredProposals() const {
    return imageIndex_ >= 0 && std::ranges::any_of(proposals_, [&](const Proposal& proposal) {
               return std::ranges::contains(document_.getRecord(imageIndex_).proposals, proposal.box, &Annotation::box);
           });
}

void BoxEditor::refreshCanvas() {
    if (std::exchange(needsRefresh_, false)) {
        previousProposals_ = wasRecentlyUpdated() ? previousProposals_ : proposals_;
        updateTimer_.start();
    }
    if (!std::ranges::contains(document_.classes(), drawingClass_)) {
        drawingClass_ = document_.classes().empty() ? "" : document_.classes().front();
    }
    canvas_.setDrawingColour(document_.resolveClassColour(drawingClass_));
    std::vector<int> selection = getSelectedLabelIndices();
    const Annotations selectedProposals = getSelectedProposals();
    proposals_ =
        imageIndex_ >= 0 && document_.getReadOnlyReason(imageIndex_).empty() ? collectProposals() : Proposals();
    std::vector<BoxCanvas::Item> items;
    if (imageIndex_ >= 0) {
        // Adding or removing labels invalidates the selected indices.
        selection.resize(labelItemCount_ == sizeOf(labels()) ? selection.size() : 0);
        for (const Annotation& object : labels()) {
            items.push_back(toCanvasItem(object, document_.resolveClassColour(object.label)));
        }
        for (const Proposal& proposal : proposals_) {
            if (std::ranges::any_of(selectedProposals, isDuplicateOf(proposal.box))) {
                selection.push_back(sizeOf(items));
            }
            items.push_back(toCanvasItem(proposal, document_.resolveClassColour(proposal.classes.front())));
        }
        for (const Annotation& outline : document_.getRecord(imageIndex_).nonBoxShapes) {
            items.push_back({outline.box, Kind::Outline, Ui::tr("%1 · shape").arg(toQString(outline.label)),
                             document_.resolveClassColour(outline.label)});
        }
    }
    labelItemCount_ = imageIndex_ >= 0 ? sizeOf(labels()) : 0;
    canvas_.setWheelStepping(!alternatives_.empty());
    canvas_.setItems(std::move(items), alternatives_.empty() ? std::move(selection) : std::vector{labelItemCount_});
    Q_EMIT stateChanged();
}

std::vector<int> BoxEditor::getSelectedLabelIndices() const {
    return filterToVector(canvas_.selection(), [&](int itemIndex) { return itemIndex < labelItemCount_; });
}

Annotations BoxEditor::getSelectedProposals() const {
    const auto items = filterToVector(canvas_.selection(), [&](int itemIndex) { return itemIndex >= labelItemCount_; });
    return mapToVector(items, [&](int itemIndex) { return toAnnotation(proposals_[itemIndex - labelItemCount_]); });
}

Annotations BoxEditor::getSelectedAnnotations() const {
    Annotations annotations = canEdit() ? gatherByIndex(labels(), getSelectedLabelIndices()) : Annotations();
    annotations.append_range(getSelectedProposals());
    return annotations;
}

void BoxEditor::selectOrProposeBox(const Box& box, const std::string& suggestedClass) {
    const std::vector<BoxCanvas::Item>& items = canvas_.items();
    const auto findItem = [&] {
        const auto it = std::ranges::max_element(items, {}, [&](auto& item) { return computeIou(item.box, box); });
        return it != items.end() && computeIou(it->box, box) > 0.4 ? static_cast<int>(it - items.begin()) : -1;
    };
    if (findItem() < 0 && !suggestedClass.empty()) {
        pinnedProposals_.push_back({box, 1, {suggestedClass}});
        refreshCanvas();
    }
    canvas_.setSelection({findItem()});
}

void BoxEditor::applyEdit(const QString& title, const AnnotationDocument::EditFunction& change, int gestureId) {
    if (canEdit()) {
        // Any edit resolves the box of a click. `change` reads proposals_, which stays valid until the refresh.
        const bool hadAlternatives = !std::exchange(alternatives_, {}).empty();
        document_.editImage(title, imageIndex_, change, gestureId);
        if (hadAlternatives) {
            refreshCanvas();
        }
    }
}

void BoxEditor::requestAlternatives(QPointF point) {
    if (imageIndex_ < 0 || !document_.getReadOnlyReason(imageIndex_).empty() || !controller_.canProposeAtPoint()) {
        return;
    }
    const auto onResult = [this, imageIndex = imageIndex_, previousLabels = labels()](Proposals proposals) {
        if (imageIndex != imageIndex_ || !canEdit() || labels() != previousLabels) {
            return;
        }
        for (Proposal& proposal : proposals) {
            proposal.score = 1;
            proposal.classes.resize(1, drawingClass_.empty() ? "object" : drawingClass_);
        }
        alternatives_ = std::move(proposals);
        showAlternative(0);
    };
    controller_.proposeAtPoint(imageIndex_, {static_cast<float>(point.x()), static_cast<float>(point.y())}, onResult);
}

void BoxEditor::showAlternative(int index) {
    const int count = std::max(1, sizeOf(alternatives_));
    alternativeIndex_ = (index % count + count) % count;
    refreshCanvas();
}

void BoxEditor::discardUnselectedAlternatives() {
    if (!alternatives_.empty() && !canvas_.isGestureActive() && canvas_.selection() != std::vector{labelItemCount_}) {
        alternatives_.clear();
        refreshCanvas();
    }
}

void BoxEditor::addAnnotations(const QString& title, Annotations objects) {
    for (Annotation& object : objects) {
        object = {object.label, object.box.intersected(canvas_.imageSize()), object.isDifficult, object.isCrowd};
    }
    std::erase_if(objects, [](const Annotation& object) { return object.box.isEmpty(); });
    const int firstNewIndex = labelItemCount_;
    applyEdit(title, [&](AnnotationRecord& record) { record.objects.append_range(objects); });
    canvas_.setSelection({std::from_range, std::views::iota(firstNewIndex, labelItemCount_)});
}

void BoxEditor::addDrawnBox(const Box& box) {
    if (!drawingClass_.empty()) {
        addAnnotations(Ui::tr("Draw box"), {{drawingClass_, box}});
        return;
    }
    promptForClass(
        &canvas_, Ui::tr("New class"), Ui::tr("Class name for this box:"), {}, "object",
        [this, box](const QString& name) { addAnnotations(Ui::tr("Draw box"), {{name.toStdString(), box}}); });
}

void BoxEditor::moveBoxes(const std::map<int, Box>& boxesByItem, int gestureId) {
    std::vector<int> selection;
    const auto applyBoxes = [&](AnnotationRecord& record) {
        for (const auto& [itemIndex, box] : boxesByItem) {
            if (itemIndex >= labelItemCount_) {
                record.objects.push_back(toAnnotation({box, 1, proposals_[itemIndex - labelItemCount_].classes}));
            } else {
                record.objects[itemIndex].box = box;
            }
            selection.push_back(itemIndex < labelItemCount_ ? itemIndex : sizeOf(record.objects) - 1);
        }
    };
    applyEdit(Ui::tr("Move or resize"), applyBoxes, gestureId);
    canvas_.setSelection(selection);
}

void BoxEditor::nudgeSelection(QPoint offset, bool shouldResize) {
    const std::vector<Box> boxes = mapToVector(getSelectedAnnotations(), &Annotation::box);
    const Size size = canvas_.imageSize();
    const QPointF clampedOffset = clampTranslation(boxes, offset, size);
    std::map<int, Box> boxesByItem;
    for (const auto& [itemIndex, box] : std::views::zip(canvas_.selection(), boxes)) {
        const Box resizedBox = Box{box.x0, box.y0, box.x1 + offset.x(), box.y1 + offset.y()}.intersected(size);
        if (!shouldResize || !resizedBox.isEmpty()) {
            boxesByItem[itemIndex] = shouldResize ? resizedBox : box.translated(clampedOffset.x(), clampedOffset.y());
        }
    }
    nudgeGestureId_ += std::exchange(nudgedItems_, canvas_.selection()) == canvas_.selection() ? 0 : 1;
    if (!boxesByItem.empty()) {
        moveBoxes(boxesByItem, nudgeGestureId_);
    }
}

void BoxEditor::relabelSelection(const std::function<std::string(const Annotation&)>& getNewClass) {
    if (!alternatives_.empty()) {
        const std::string name = getNewClass(toAnnotation(alternatives_[alternativeIndex_]));
        std::ranges::for_each(alternatives_, [&](Proposal& proposal) { proposal.classes = {name}; });
        refreshCanvas();
        return;
    }
    for (const Annotation& annotation : getSelectedProposals()) {
        std::erase_if(pinnedProposals_, isDuplicateOf(annotation.box));
        pinnedProposals_.push_back({annotation.box, 1, {getNewClass(annotation)}});
    }
    applyEdit(Ui::tr("Change class"), [&](AnnotationRecord& record) {
        for (const int itemIndex : getSelectedLabelIndices()) {
            record.objects[itemIndex].label = getNewClass(record.objects[itemIndex]);
        }
    });
    refreshCanvas();
}

void BoxEditor::selectClass(const std::string& name) {
    drawingClass_ = name;
    relabelSelection([&](const Annotation&) { return name; });
}

void BoxEditor::showClassDialog() {
    if (const Annotations annotations = getSelectedAnnotations(); !annotations.empty()) {
        promptForClass(&canvas_, Ui::tr("Change class"), Ui::tr("Select a class or enter a new one:"),
                       toQStringList(document_.classes()), toQString(annotations.front().label),
                       [this](const QString& name) { selectClass(name.toStdString()); });
    }
}

void BoxEditor::cycleClass() {
    const Proposals proposals = controller_.getProposals(imageIndex_);
    relabelSelection([&](const Annotation& object) {
        const auto match = std::ranges::find_if(proposals, isDuplicateOf(object.box));
        std::vector<std::string> classOrder = match == proposals.end() ? std::vector<std::string>() : match->classes;
        std::ranges::copy_if(document_.classes(), std::back_inserter(classOrder),
                             [&](const std::string& name) { return !std::ranges::contains(classOrder, name); });
        const auto nextIndex = std::ranges::find(classOrder, object.label) - classOrder.begin() + 1;
        return classOrder.empty() ? object.label : classOrder[nextIndex % sizeOf(classOrder)];
    });
}

void BoxEditor::toggleDifficult() {
    applyEdit(Ui::tr("Mark as difficult"), [&](AnnotationRecord& record) {
        const std::vector<int> items = getSelectedLabelIndices();
        const bool areAllDifficult = std::ranges::all_of(items, [&](int i) { return record.objects[i].isDifficult; });
        for (const int itemIndex : items) {
            record.objects[itemIndex].isDifficult = !areAllDifficult;
        }
    });
}

void BoxEditor::selectNext(int step) {
    if (const int itemCount = labelItemCount_ + proposalCount(); itemCount > 0) {
        const std::vector<int>& selection = canvas_.selection();
        const int startIndex = step > 0 ? 0 : itemCount - 1;
        canvas_.setSelection({selection.empty() ? startIndex : (selection.front() + step + itemCount) % itemCount});
    }
}

void BoxEditor::pasteBoxes() {
    if (clipboard_.empty()) {
        copyFromPreviousImage();
        return;
    }
    // Offset the copies, so that none coincides with an existing box.
    Annotations annotations = clipboard_;
    const double offset = std::ceil(8 / canvas_.viewport().scale());
    while (canEdit() && std::ranges::any_of(annotations, [&](const auto& object) { return hasBox(object.box); })) {
        for (Annotation& object : annotations) {
            object.box = object.box.translated(offset, offset);
        }
    }
    addAnnotations(Ui::tr("Paste"), std::move(annotations));
}

void BoxEditor::duplicateSelection() {
    if (Annotations annotations = getSelectedAnnotations(); !annotations.empty()) {
        std::swap(annotations, clipboard_);
        pasteBoxes();
        clipboard_ = std::move(annotations);
    }
}

void BoxEditor::copyFromPreviousImage() {
    if (const int sourceIndex = previousIndex_ >= 0 ? previousIndex_ : imageIndex_ - 1; canEdit() && sourceIndex >= 0) {
        const auto isNew = [&](const Annotation& object) { return !hasBox(object.box); };
        const Annotations& objects = document_.getRecord(sourceIndex).objects;
        addAnnotations(Ui::tr("Copy boxes from previous image"), filterToVector(objects, isNew));
    }
}

void BoxEditor::deleteSelection() {
    if (!alternatives_.empty()) {
        // The box of a click is not a mistake of the assistant, so it is withdrawn and not stored as a negative.
        canvas_.setSelection({});
        return;
    }
    applyEdit(Ui::tr("Delete"), [&](AnnotationRecord& record) {
        record.rejectedProposals.append_range(getSelectedProposals());
        for (std::vector<int> items = getSelectedLabelIndices(); !items.empty(); items.pop_back()) {
            record.objects.erase(record.objects.begin() + items.back());
        }
    });
}

void BoxEditor::acceptAll() {
    const auto wasReviewable = [&](const Proposal& proposal) {
        return !wasRecentlyUpdated() || std::ranges::any_of(previousProposals_, isDuplicateOf(proposal.box));
    };
    const Annotations annotations = mapToVector(filterToVector(proposals_, wasReviewable), toAnnotation);
    controller_.recordAccepted(imageIndex_, annotations);
    applyEdit(Ui::tr("Accept all proposals"), [&](auto& record) { record.objects.append_range(annotations); });
}

void BoxEditor::resolveProposals(bool shouldAccept) {
    const Annotations annotations = getSelectedProposals();
    const bool isFromClick = !alternatives_.empty();
    if (isFromClick && !shouldAccept) {
        deleteSelection();
        return;
    }
    const int nextIndex =
        annotations.empty() ? 0 : canvas_.selection().back() + 1 - labelItemCount_ - sizeOf(annotations);
    controller_.recordAccepted(imageIndex_, shouldAccept && !isFromClick ? annotations : Annotations());
    applyEdit(shouldAccept ? Ui::tr("Accept proposal") : Ui::tr("Reject proposal"), [&](AnnotationRecord& record) {
        (shouldAccept ? record.objects : record.rejectedProposals).append_range(annotations);
    });
    if (!proposals_.empty() && !isFromClick) {
        canvas_.setSelection({labelItemCount_ + nextIndex % proposalCount()});
    }
}

} // namespace partscope
