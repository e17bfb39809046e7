#include "app/session/classifier_session.h"

#include "engine/hierarchy/classifier.h"
#include "engine/hierarchy/snapshot.h"

namespace partscope {

ClassifierSession::ClassifierSession(DatasetSession& session) : TrainingSession(createClassifierType(), session) {
    connect(this, &TrainingSession::modelChanged, this, &ClassifierSession::evaluateModel);
    connect(this, &TrainingSession::trainingStarted, this, &ClassifierSession::clearEvaluation);
    connect(this, &TrainingSession::datasetChanged, this, &ClassifierSession::clearEvaluation);
}

void ClassifierSession::clearEvaluation() {
    evaluationQueue_.cancel();
    evaluation_.reset();
}

void ClassifierSession::evaluateModel() {
    clearEvaluation();
    if (!isLoadedFromFile() || dataset().classData().heldOut.empty()) {
        return;
    }
    const auto evaluate = [data = dataset().classData(), snapshot = std::static_pointer_cast<const ClassifierSnapshot>(
                                                             model())](const Workers& workers) {
        Observer nullObserver;
        return Classifier(snapshot->model).evaluate(data, readImage, workers, nullObserver);
    };
    evaluationQueue_.enqueue(evaluate, [this](ClassificationResults results) {
        evaluation_ = std::move(results);
        Q_EMIT evaluationFinished();
    });
}

} // namespace partscope
