#pragma once

#include "engine/data/classification_dataset.h"
#include "engine/hierarchy/snapshot.h"

namespace partscope {

struct ClassifierRequest {
    ClassData dataset;
    ClassifierOptions options;
    std::uint64_t seed = 0;
    /// If true, an SVM is trained and evaluated after every level, not only the last. Does not affect the final model.
    bool evaluateEveryLevel = false;
    /// Null restricts training to handcrafted descriptors.
    std::shared_ptr<const TokenEncoder> encoder;
};

/// Trains classifiers. Caches each stage's results by their inputs, so that retraining recomputes only the stages
/// affected by a change, and gives the model of a new trainer. Calls of train() must not overlap.
class ClassifierTrainer {
public:
    /// Above these limits, the Gram matrix and the activation table would need gigabytes of memory.
    static constexpr int kMaxImageCount = 8000;
    static constexpr int kMaxImageClassProduct = 250'000;

    explicit ClassifierTrainer(ImageLoader loadImage);
    ~ClassifierTrainer();

    /// Blocks until training ends. Throws Error for an invalid dataset, and Cancelled after a stop request.
    std::shared_ptr<const ClassifierSnapshot> train(const ClassifierRequest& request, const Workers& workers,
                                                    Observer& observer);

private:
    struct WarmStartState;
    class TrainingRun;

    std::unique_ptr<WarmStartState> warmStart_;
};

} // namespace partscope
