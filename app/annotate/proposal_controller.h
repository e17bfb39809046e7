#pragma once

#include "app/annotate/token_prefetcher.h"
#include "app/session/annotation_document.h"
#include "engine/annotation/prelabelling.h"
#include "widgets/base/task_queue.h"

#include <QTimer>

namespace partscope {

/// Keeps a detector trained on the document's labels, and caches its proposals for the current and the next image.
/// Training runs on a copy of the labels, one run at a time; concurrent edits go into the next run.
class ProposalController : public QObject {
    Q_OBJECT

public:
    ProposalController(AnnotationDocument& document, WeightsSession& weights, const Workers& workers,
                       ImageLoader loadImage);

    void setEnabled(bool enabled);
    /// `model` generates proposals in addition to the detector being trained.
    void setLoadedModel(DetectorModel model);
    /// `nextIndex` is the image to prefetch proposals for, or -1.
    void setCurrentImage(int imageIndex, int nextIndex);
    /// Credits accepted proposals in the statistics, even if the model was trained on part of the image.
    void recordAccepted(int imageIndex, const Annotations& annotations);
    /// Marks the image as finished and starts training immediately.
    void finishImage(int imageIndex);
    /// Calls `onResult` with the index of the image of highest proposal entropy in a random sample of the unfinished
    /// images, or with -1 if there are none.
    void findMostUncertainImage(const std::function<void(int)>& onResult);

    /// Whether proposeAtPoint() has a detector or weights to use.
    bool canProposeAtPoint() const { return enabled_ && (weights_.isInstalled() || !listDetectors().empty()); }
    /// Calls `onResult` with proposeBoxesAtPoint(), unless another call follows first.
    void proposeAtPoint(int imageIndex, Vec2 point, const std::function<void(Proposals)>& onResult);
    bool isPrefetching() const { return prefetcher_.isBusy(); }

    /// The latest cached proposals for the image, not filtered by score.
    Proposals getProposals(int imageIndex) const;
    float threshold() const { return userThreshold_.value_or(suggestedThreshold_); }
    /// Overrides the threshold suggested by statistics().
    void setThreshold(float threshold);
    const ProposalStatistics& statistics() const { return statistics_; }
    /// Null until the first training run completes.
    const std::shared_ptr<const DetectorSnapshot>& trainedSnapshot() const { return trainedSnapshot_; }
    /// Whether the current image's proposals come from a model trained on the current labels.
    bool isUpToDate() const;
    QString formatStatus() const;

Q_SIGNALS:
    void proposalsChanged();
    void statusChanged();
    void modelChanged();

private:
    struct CachedProposals {
        int version = 0;
        Proposals proposals;
    };

    bool isFinished(int index) const { return document_.getRecord(index).reviewStatus == ReviewStatus::Reviewed; }
    void resetTrainer();
    void updateStatistics();
    void startTraining();
    void setTrainedModel(std::shared_ptr<const DetectorSnapshot> model, std::shared_ptr<const Detector> detector);
    void requestProposals();
    void updatePrefetching();
    /// Drops renamed or deleted classes, which the detector predicts until it is retrained.
    Proposals dropRemovedClasses(Proposals proposals) const;
    bool needsProposals(int imageIndex) const;
    void storeProposals(Proposals proposals);
    void setErrorMessage(const QString& message);
    Detectors listDetectors() const;
    BoxData buildTrainingDataset() const;

    AnnotationDocument& document_;
    WeightsSession& weights_;
    ImageLoader loadImage_;
    bool enabled_ = true;

    std::shared_ptr<DetectorTrainer> trainer_;
    std::shared_ptr<const DetectorSnapshot> trainedSnapshot_;
    std::shared_ptr<const Detector> trainedDetector_;
    std::shared_ptr<const Detector> loadedDetector_;
    /// Incremented whenever a detector is replaced.
    int modelVersion_ = 0;
    bool needsTraining_ = false;
    /// The image of the pending proposal task, and the model version that it uses.
    int proposingIndex_ = -1;
    int proposingVersion_ = 0;
    QString errorMessage_;
    /// Maps an image index to the value of editCount_ at its last edit.
    std::map<int, int> lastEditIndex_;
    int editCount_ = 0;

    std::array<int, 2> requestedImages_{-1, -1};
    std::map<int, CachedProposals> proposalCache_;
    /// The proposals for each image before it had any label.
    std::map<int, Proposals> initialProposals_;
    /// (image index, threshold at that time) of the images finished since the document was opened, in order.
    std::vector<std::pair<int, float>> finishedImages_;
    ProposalStatistics statistics_;
    float suggestedThreshold_;
    std::optional<float> userThreshold_;

    QTimer debounceTimer_;
    TaskQueue trainingQueue_;
    TaskQueue proposalQueue_;
    TaskQueue rankingQueue_;
    TaskQueue pointQueue_{[this](const QString& message) { setErrorMessage(message); }};
    TokenPrefetcher prefetcher_{document_, weights_.encoderLoader(), loadImage_};
};

} // namespace partscope
