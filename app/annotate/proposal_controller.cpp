#include "app/annotate/proposal_controller.h"

#include "engine/annotation/point_proposals.h"
#include "engine/core/random.h"
#include "engine/core/result.h"
#include "widgets/base/ui_text.h"

namespace partscope {

ProposalController::ProposalController(AnnotationDocument& document, WeightsSession& weights, const Workers& workers,
                                       ImageLoader loadImage)
    : document_(document), weights_(weights), loadImage_(std::move(loadImage)),
      suggestedThreshold_(statistics_.suggestThreshold()),
      trainingQueue_(
          [this](const QString& message) {
              setTrainedModel(nullptr, nullptr);
              setErrorMessage(Ui::tr("Cannot train: %1").arg(message));
          },
          workers),
      proposalQueue_([this](const QString& message) {
          storeProposals({});
          setErrorMessage(Ui::tr("Cannot propose boxes: %1").arg(message));
      }),
      rankingQueue_([this](const QString& message) { setErrorMessage(message); }, workers) {
    // Debounce: a burst of edits triggers one training run.
    debounceTimer_.setSingleShot(true);
    debounceTimer_.setInterval(std::chrono::milliseconds(500));
    connect(&debounceTimer_, &QTimer::timeout, this, &ProposalController::startTraining);
    connect(&document, &AnnotationDocument::datasetOpened, this, [this] {
        requestedImages_ = {-1, -1};
        lastEditIndex_.clear();
        initialProposals_.clear();
        finishedImages_.clear();
        updateStatistics();
        resetTrainer();
    });
    connect(&document, &AnnotationDocument::imagesChanged, this, [this](const std::vector<int>& imageIndices) {
        if (imageIndices.size() == 1) {
            lastEditIndex_[imageIndices.front()] = ++editCount_;
        }
        const auto isEdited = [&](const auto& entry) { return std::ranges::binary_search(imageIndices, entry.first); };
        if (std::ranges::any_of(finishedImages_, isEdited)) {
            updateStatistics();
        }
        needsTraining_ = true;
        trainedDetector_ ? debounceTimer_.start() : startTraining();
        requestProposals();
        Q_EMIT statusChanged();
    });
    connect(&trainingQueue_, &TaskQueue::drained, this, [this] {
        if (!debounceTimer_.isActive()) {
            startTraining();
        }
        updatePrefetching();
    });
    connect(&weights, &WeightsSession::installed, this, &ProposalController::resetTrainer);
}

void ProposalController::setErrorMessage(const QString& message) {
    errorMessage_ = message;
    Q_EMIT statusChanged();
}

void ProposalController::resetTrainer() {
    for (TaskQueue* queue : {&trainingQueue_, &proposalQueue_, &rankingQueue_, &pointQueue_}) {
        queue->cancel();
    }
    trainer_ = std::make_shared<DetectorTrainer>(loadImage_);
    needsTraining_ = true;
    proposalCache_.clear();
    setTrainedModel(nullptr, nullptr);
    startTraining();
}

void ProposalController::setEnabled(bool enabled) {
    enabled_ = enabled;
    resetTrainer();
}

void ProposalController::setLoadedModel(DetectorModel model) {
    loadedDetector_ = std::make_shared<Detector>(std::move(model));
    setTrainedModel(trainedSnapshot_, trainedDetector_);
}

void ProposalController::setCurrentImage(int imageIndex, int nextIndex) {
    requestedImages_ = {imageIndex, nextIndex};
    pointQueue_.cancel();
    requestProposals();
    Q_EMIT statusChanged();
}

void ProposalController::recordAccepted(int imageIndex, const Annotations& annotations) {
    Proposals& creditedProposals = initialProposals_[imageIndex];
    for (const Annotation& object : annotations) {
        if (ProposalStatistics::evaluateProposals(creditedProposals, threshold(), {object}).truePositiveCount == 0) {
            creditedProposals.push_back({object.box, 1, {object.label}});
        }
    }
}

void ProposalController::finishImage(int imageIndex) {
    const bool wasUnfinished = !isFinished(imageIndex);
    document_.editImage(Ui::tr("Finish image"), imageIndex, [](AnnotationRecord& record) {
        record.reviewStatus = ReviewStatus::Reviewed;
        record.proposals.clear();
    });
    if (wasUnfinished && enabled_ && isFinished(imageIndex)) {
        std::erase_if(finishedImages_, [&](const auto& entry) { return entry.first == imageIndex; });
        finishedImages_.emplace_back(imageIndex, threshold());
        updateStatistics();
    }
    startTraining();
}

void ProposalController::updateStatistics() {
    statistics_ = {};
    for (const auto& [imageIndex, threshold] : finishedImages_) {
        if (isFinished(imageIndex)) {
            statistics_.addImage(initialProposals_[imageIndex], threshold, document_.getRecord(imageIndex).objects);
        }
    }
    suggestedThreshold_ = statistics_.suggestThreshold();
}

void ProposalController::setThreshold(float threshold) {
    userThreshold_ = threshold;
    Q_EMIT proposalsChanged();
}

BoxData ProposalController::buildTrainingDataset() const {
    const std::vector<AnnotationRecord>& records = document_.dataset().records;
    const auto listIndices = [&](bool isLabelled) {
        return filterToVector(makeIndices(sizeOf(records)), [&](int i) {
            return !records[i].isMissing && (records[i].reviewStatus != ReviewStatus::Unlabelled) == isLabelled;
        });
    };
    // The root only prefixes error messages, which must fit the side panel.
    return {document_.dataset().root.filename(), document_.classes(),
            mapToVector(selectTrainingImages(listIndices(false), listIndices(true), lastEditIndex_),
                        [&](int i) { return records[i].toAnnotatedImage(); })};
}

void ProposalController::startTraining() {
    debounceTimer_.stop();
    if (trainingQueue_.isBusy() || !needsTraining_ || !enabled_ || !document_.isLoaded()) {
        return;
    }
    needsTraining_ = false;
    errorMessage_.clear();
    if (std::ranges::none_of(document_.classes(), [&](const auto& name) { return document_.getBoxCount(name) > 0; })) {
        setTrainedModel(nullptr, nullptr);
        return;
    }
    const auto trainDetector = [trainer = trainer_, dataset = buildTrainingDataset(),
                                loadEncoder = weights_.encoderLoader()](const Workers& workers) {
        Observer nullObserver;
        const auto snapshot = trainer->train(createAssistRequest(dataset, loadEncoder()), workers, nullObserver);
        return std::pair(snapshot, std::make_shared<Detector>(snapshot->model));
    };
    prefetcher_.pause();
    trainingQueue_.enqueue(trainDetector, [this](const auto& result) { setTrainedModel(result.first, result.second); });
    Q_EMIT statusChanged();
}

void ProposalController::setTrainedModel(std::shared_ptr<const DetectorSnapshot> model,
                                         std::shared_ptr<const Detector> detector) {
    trainedSnapshot_ = std::move(model);
    trainedDetector_ = std::move(detector);
    ++modelVersion_;
    if (listDetectors().empty()) {
        proposalCache_.clear();
        Q_EMIT proposalsChanged();
    }
    requestProposals();
    Q_EMIT modelChanged();
    Q_EMIT statusChanged();
}

Detectors ProposalController::listDetectors() const {
    return filterToVector(std::array{trainedDetector_, loadedDetector_},
                          [&](const auto& detector) { return detector && enabled_; });
}

bool ProposalController::needsProposals(int imageIndex) const {
    return imageIndex >= 0 && !listDetectors().empty() && !isFinished(imageIndex) &&
           (!proposalCache_.contains(imageIndex) || proposalCache_.at(imageIndex).version != modelVersion_);
}

void ProposalController::updatePrefetching() {
    constexpr int kMaxDistance = 50;
    const Detectors detectors = listDetectors();
    const auto detector =
        std::ranges::find_if(detectors, [](const auto& entry) { return entry->model().options.usesPretrained(); });
    if (!enabled_ || !weights_.isInstalled() || !document_.isLoaded() || trainingQueue_.isBusy() ||
        std::ranges::any_of(requestedImages_, [&](int i) { return needsProposals(i); })) {
        prefetcher_.pause();
    } else if (detector != detectors.end()) {
        prefetcher_.prefetchAround(requestedImages_, kMaxDistance, (*detector)->model().options.pretrained.tokenCount);
    } else {
        // Only a click, or a later decision for pretrained descriptors, would use the tokens.
        prefetcher_.prefetchAround(requestedImages_, 0, DetectorOptions().pretrained.tokenCount);
    }
}

void ProposalController::proposeAtPoint(int imageIndex, Vec2 point, const std::function<void(Proposals)>& onResult) {
    const auto propose = [point, detectors = listDetectors(), loadEncoder = weights_.encoderLoader(),
                          loadImage = loadImage_, path = document_.getRecord(imageIndex).path](const Workers&) {
        return proposeBoxesAtPoint(detectors, loadEncoder(), FeatureSource(loadImage(path)), point);
    };
    pointQueue_.cancel();
    pointQueue_.enqueue(propose,
                        [this, onResult](Proposals proposals) { onResult(dropRemovedClasses(std::move(proposals))); });
}

void ProposalController::requestProposals() {
    updatePrefetching();
    const auto* pendingImage = std::ranges::find_if(requestedImages_, [&](int i) { return needsProposals(i); });
    // No prefetching during training, which needs every core.
    if (proposalQueue_.isBusy() || pendingImage == requestedImages_.end() ||
        (trainingQueue_.isBusy() && pendingImage != requestedImages_.begin())) {
        return;
    }
    proposingIndex_ = *pendingImage;
    proposingVersion_ = modelVersion_;
    const auto propose = [this, detectors = listDetectors(),
                          path = document_.getRecord(proposingIndex_).path](const Workers&) {
        // The canvas reports an unreadable image.
        return tryInvoke([&] { return computeProposals(detectors, FeatureSource(loadImage_(path))); })
            .value_or(Proposals());
    };
    proposalQueue_.enqueue(propose, std::bind_front(&ProposalController::storeProposals, this));
}

void ProposalController::storeProposals(Proposals proposals) {
    if (!listDetectors().empty()) {
        std::erase_if(proposalCache_,
                      [&](const auto& entry) { return !std::ranges::contains(requestedImages_, entry.first); });
        if (document_.getRecord(proposingIndex_).reviewStatus == ReviewStatus::Unlabelled) {
            initialProposals_[proposingIndex_] = proposals;
        }
        proposalCache_[proposingIndex_] = {proposingVersion_, std::move(proposals)};
    }
    requestProposals();
    Q_EMIT proposalsChanged();
    Q_EMIT statusChanged();
}

Proposals ProposalController::getProposals(int imageIndex) const {
    return proposalCache_.contains(imageIndex) ? dropRemovedClasses(proposalCache_.at(imageIndex).proposals)
                                               : Proposals();
}

Proposals ProposalController::dropRemovedClasses(Proposals proposals) const {
    const auto isRemovedClass = [&](const std::string& name) {
        return document_.getBoxCount(name) == 0 &&
               (!loadedDetector_ || !std::ranges::contains(loadedDetector_->model().classes, name));
    };
    std::erase_if(proposals, [&](const Proposal& proposal) {
        return !proposal.classes.empty() && isRemovedClass(proposal.classes.front());
    });
    for (Proposal& proposal : proposals) {
        std::erase_if(proposal.classes, isRemovedClass);
    }
    return proposals;
}

void ProposalController::findMostUncertainImage(const std::function<void(int)>& onResult) {
    constexpr int kUncertaintySampleSize = 24;
    const std::vector<AnnotationRecord>& records = document_.dataset().records;
    std::vector<int> candidates = filterToVector(makeIndices(sizeOf(records)), [&](int i) {
        return i != requestedImages_.front() && !records[i].isMissing && !isFinished(i);
    });
    if (candidates.empty()) {
        onResult(-1);
        return;
    }
    candidates = gatherByIndex(
        candidates, Random("useful", editCount_).sampleWithoutReplacement(sizeOf(candidates), kUncertaintySampleSize));
    const auto paths = mapToVector(candidates, [&](int i) { return records[i].path; });
    rankingQueue_.cancel();
    rankingQueue_.enqueue(std::bind_front(partscope::findMostUncertainImage, listDetectors(), paths, loadImage_),
                          [candidates, onResult](int bestIndex) { onResult(candidates[bestIndex]); });
}

bool ProposalController::isUpToDate() const {
    return !enabled_ || (!needsTraining_ && !trainingQueue_.isBusy() && !needsProposals(requestedImages_.front()));
}

QString ProposalController::formatStatus() const {
    if (!enabled_) {
        return Ui::tr("Disabled.");
    }
    if (!errorMessage_.isEmpty()) {
        return errorMessage_;
    }
    if (!isUpToDate() && document_.isLoaded()) {
        return trainedDetector_ ? Ui::tr("Retraining on the latest edits…") : Ui::tr("Training on the current labels…");
    }
    if (trainedSnapshot_) {
        const QString text = trainedSnapshot_->model.options.usesPretrained()
                                 ? Ui::tr("Up to date: trained on %1, with pretrained descriptors.")
                                 : Ui::tr("Up to date: trained on %1.");
        return text.arg(formatImageCount(trainedSnapshot_->record.trainingImageCount));
    }
    return loadedDetector_ ? Ui::tr("Using proposals from the loaded model.")
                           : Ui::tr("Draw one box to start getting proposals.");
}

} // namespace partscope
