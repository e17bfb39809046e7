#pragma once

#include "app/session/training_session.h"
#include "engine/eval/classification_results.h"

namespace partscope {

/// Adds the evaluation of a loaded classifier on the open dataset. A newly trained one holds its own.
class ClassifierSession : public TrainingSession {
    Q_OBJECT

public:
    explicit ClassifierSession(DatasetSession& session);

    /// Unset unless a model that was loaded from a file has been evaluated on the open dataset.
    const std::optional<ClassificationResults>& evaluation() const { return evaluation_; }

Q_SIGNALS:
    void evaluationFinished();

private:
    void evaluateModel();
    void clearEvaluation();

    std::optional<ClassificationResults> evaluation_;
    TaskQueue evaluationQueue_{[this](const QString& message) { Q_EMIT failed(message); }, dataset().workers()};
};

} // namespace partscope
