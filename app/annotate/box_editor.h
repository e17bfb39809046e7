#pragma once

#include "app/annotate/proposal_controller.h"
#include "widgets/annotator/box_canvas.h"

#include <QElapsedTimer>

namespace partscope {

/// Displays one image's labels and proposals on a canvas, and translates gestures and commands into document edits. The
/// canvas items are ordered: labels, proposals, outlines.
class BoxEditor : public QObject {
    Q_OBJECT

public:
    BoxEditor(AnnotationDocument& document, ProposalController& controller, BoxCanvas& canvas);

    /// `imageIndex` is the image on the canvas, or -1 for none.
    void showImage(int imageIndex);
    int imageIndex() const { return imageIndex_; }
    int proposalCount() const { return sizeOf(proposals_); }
    /// Whether a displayed proposal came from a label file, from which finishing the image would erase it.
    bool hasStoredProposals() const;
    /// The index of the displayed box among the alternatives for the last click, and their count; 0 if there are none.
    std::pair<int, int> getAlternativePosition() const { return {alternativeIndex_, sizeOf(alternatives_)}; }
    /// Selects the item that overlaps `box`; if there is none, adds a proposal of `suggestedClass`.
    void selectOrProposeBox(const Box& box, const std::string& suggestedClass);

    /// The class of the next drawn box; empty if there are no classes.
    const std::string& drawingClass() const { return drawingClass_; }
    /// Sets drawingClass() and relabels the selection.
    void selectClass(const std::string& name);
    void showClassDialog();
    /// Cycles in descending order of the model's class scores, then through the remaining classes.
    void cycleClass();
    void toggleDifficult();
    /// `offset` is in image pixels. With `shouldResize`, only the right and bottom edges move.
    void nudgeSelection(QPoint offset, bool shouldResize);
    void selectAll() { canvas_.setSelection(makeIndices(labelItemCount_)); }
    void selectNext(int step);

    void copySelection() { clipboard_ = getSelectedAnnotations(); }
    /// If the clipboard is empty, copies the boxes of the previous image.
    void pasteBoxes();
    void duplicateSelection();
    void copyFromPreviousImage();
    /// Deletes the selected labels, and rejects the selected proposals.
    void deleteSelection();
    /// Skips proposals that appeared in the last 400 ms, which the user cannot have reviewed.
    void acceptAll();
    /// Each resolves the selected proposals and selects the next. With an empty selection, it only selects one.
    void acceptSelected() { resolveProposals(true); }
    void rejectSelected() { resolveProposals(false); }

Q_SIGNALS:
    void stateChanged();

private:
    const Annotations& labels() const { return document_.getRecord(imageIndex_).objects; }
    bool hasBox(const Box& box) const { return std::ranges::contains(labels(), box, &Annotation::box); }
    bool canEdit() const { return imageIndex_ >= 0 && !canvas_.imageSize().isEmpty() && !canvas_.isGestureActive(); }
    std::vector<int> getSelectedLabelIndices() const;
    Annotations getSelectedProposals() const;
    Annotations getSelectedAnnotations() const;
    Proposals collectProposals() const;
    bool wasRecentlyUpdated() const { return updateTimer_.isValid() && !updateTimer_.hasExpired(400); }

    void refreshCanvas();
    void applyEdit(const QString& title, const AnnotationDocument::EditFunction& change, int gestureId = 0);
    /// Selects the added annotations.
    void addAnnotations(const QString& title, Annotations objects);
    void addDrawnBox(const Box& box);
    void requestAlternatives(QPointF point);
    /// `index` wraps around.
    void showAlternative(int index);
    /// The box of a click is withdrawn once it is deselected, so that a stray click cannot become a label.
    void discardUnselectedAlternatives();
    /// A moved proposal becomes a label.
    void moveBoxes(const std::map<int, Box>& boxesByItem, int gestureId);
    void relabelSelection(const std::function<std::string(const Annotation&)>& getNewClass);
    void resolveProposals(bool shouldAccept);

    AnnotationDocument& document_;
    ProposalController& controller_;
    BoxCanvas& canvas_;
    int imageIndex_ = -1;
    int previousIndex_ = -1;
    std::string drawingClass_;
    Annotations clipboard_;
    Proposals proposals_;
    /// Proposals relabelled by the user or added by selectOrProposeBox(). They persist across model updates.
    Proposals pinnedProposals_;
    /// The boxes for the last click. The displayed one is the first of proposals_.
    Proposals alternatives_;
    int alternativeIndex_ = 0;

    /// The number of canvas items that are labels.
    int labelItemCount_ = 0;
    bool needsRefresh_ = false;
    /// The proposals before the last model update, and the time since that update.
    Proposals previousProposals_;
    QElapsedTimer updateTimer_;
    /// Nudges share one gesture ID until the selection changes.
    int nudgeGestureId_ = 1;
    std::vector<int> nudgedItems_;
};

} // namespace partscope
