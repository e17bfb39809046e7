#pragma once

#include "app/session/training_session.h"
#include "engine/crf/snapshot.h"

namespace partscope {

/// Adds the detector's evaluation on the open dataset, which is kept up to date in the background.
class DetectorSession : public TrainingSession {
    Q_OBJECT

public:
    explicit DetectorSession(DatasetSession& session);

    std::shared_ptr<const DetectorSnapshot> detector() const {
        return std::static_pointer_cast<const DetectorSnapshot>(model());
    }
    /// Both are null while there is no model, no labelled image, or a pending evaluation.
    const std::shared_ptr<const DetectorEvaluation>& evaluation() const { return evaluation_; }
    const std::shared_ptr<const ErrorAnalysis>& errorAnalysis() const { return errorAnalysis_; }
    /// The name of the file that the detections come from; empty if they are the model's.
    const QString& externalSource() const { return externalSource_; }

    /// Reuses the trainer's evaluation if `isNewRun`.
    void evaluateModel(bool isNewRun);
    /// Evaluates the detections in `file` instead of the model's.
    void openDetections(const std::filesystem::path& file);
    /// Stores `threshold` in the model, and records that it was tuned on the evaluated images.
    void applyThreshold(float threshold);

Q_SIGNALS:
    void evaluationChanged(bool isNewRun);

private:
    using Evaluator = std::function<std::shared_ptr<const DetectorEvaluation>(const Workers&)>;
    void startEvaluation(const Evaluator& evaluate, const QString& externalSource, bool isNewRun);
    void clearEvaluation();

    std::shared_ptr<const DetectorEvaluation> evaluation_;
    std::shared_ptr<const ErrorAnalysis> errorAnalysis_;
    QString externalSource_;
    TaskQueue evaluationQueue_{[this](const QString& message) { Q_EMIT failed(message); }, dataset().workers()};
};

} // namespace partscope
