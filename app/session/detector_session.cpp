#include "app/session/detector_session.h"

#include "engine/crf/detector.h"
#include "engine/io/detections_file.h"
#include "engine/io/files.h"
#include "engine/io/image_file.h"

namespace partscope {

DetectorSession::DetectorSession(DatasetSession& session) : TrainingSession(createDetectorType(), session) {
    connect(this, &TrainingSession::modelChanged, this, &DetectorSession::evaluateModel);
    connect(this, &TrainingSession::trainingStarted, this, &DetectorSession::clearEvaluation);
}

void DetectorSession::clearEvaluation() {
    evaluationQueue_.cancel();
    evaluation_ = nullptr;
    errorAnalysis_ = nullptr;
    externalSource_.clear();
    Q_EMIT evaluationChanged(false);
}

void DetectorSession::evaluateModel(bool isNewRun) {
    clearEvaluation();
    const BoxData& data = dataset().boxData();
    if (isNewRun && detector()->evaluation) {
        startEvaluation([evaluation = detector()->evaluation](const Workers&) { return evaluation; }, {}, true);
    } else if (model() && std::ranges::any_of(data.heldOut.empty() ? data.train : data.heldOut,
                                              &AnnotatedImage::isFullyLabelled)) {
        const auto evaluate = [data, snapshot = detector()](const Workers& workers) {
            Observer nullObserver;
            return std::make_shared<DetectorEvaluation>(
                Detector(snapshot->model).evaluate(data, readImage, workers, nullObserver));
        };
        startEvaluation(evaluate, {}, isNewRun);
    }
}

void DetectorSession::openDetections(const std::filesystem::path& file) {
    const auto evaluate = [file, data = dataset().boxData()](const Workers&) {
        return std::make_shared<DetectorEvaluation>(evaluateDetectionsFile(file, data));
    };
    startEvaluation(evaluate, toQString(file.filename()), false);
}

void DetectorSession::startEvaluation(const Evaluator& evaluate, const QString& externalSource, bool isNewRun) {
    const auto analyse = [evaluate](const Workers& workers) {
        const auto evaluation = evaluate(workers);
        return std::pair(evaluation, std::make_shared<ErrorAnalysis>(evaluation->analyseErrors()));
    };
    evaluationQueue_.cancel();
    evaluationQueue_.enqueue(analyse, [=, this](const auto& result) {
        std::tie(evaluation_, errorAnalysis_) = result;
        externalSource_ = externalSource;
        Q_EMIT evaluationChanged(isNewRun);
    });
}

void DetectorSession::applyThreshold(float threshold) {
    const auto snapshot = std::make_shared<DetectorSnapshot>(*detector());
    snapshot->model.calibration.threshold = threshold;
    snapshot->record.tuningFingerprint = errorAnalysis_->computeFingerprint().value();
    replaceModel(snapshot);
}

} // namespace partscope
