#pragma once

// Algorithm 1 for one class. A codebook depends only on its class; the levels above it also on the negative images.

#include "engine/hierarchy/snapshot.h"

namespace partscope {

/// A graph and its training record.
struct TrainedClass {
    ClassGraph graph;
    ClassRecord record;
    /// For each level and each image that it was learned from, the means of the level's nodes excluding that image. An
    /// image matches a mean that includes it better than an unseen image does, which would bias the SVM's training
    /// activations upwards.
    std::vector<std::shared_ptr<const std::vector<Matrix>>> leaveOneOutMeans;
    /// For each image of the class, the best similarity of each word.
    std::shared_ptr<const Matrix> wordMaxima;

    /// The graph with the leave-one-out means of training image `imageIndex`.
    ClassGraph createLeaveOneOutGraph(int imageIndex) const;
};

using FeatureList = std::vector<std::shared_ptr<const ImageFeatures>>;

struct ClassTask {
    /// Builds the intermediate state of the class; called only if an observer requests a snapshot.
    using PreviewFactory = std::function<TrainedClass()>;

    std::string name;
    /// At most 64 images. Those for growLevel() are a prefix of those for learnCodebook().
    FeatureList images;
    /// At most 64 images of other classes; may be empty.
    FeatureList negativeImages;
    const AppearanceSpace& space;
    const ClassifierOptions& options;
    const Workers& workers;
    Fingerprint seed;
    /// Called after each step; `fraction` is the progress of the current learnCodebook() or growLevel() call.
    std::function<void(double fraction, std::string step, Activity, const PreviewFactory&)> onStepFinished;
};

/// Algorithm 1, lines 1 to 3: learns the codebook as level 1. The offsets are 0 until calibrateWords().
TrainedClass learnCodebook(const ClassTask& task);

/// Algorithm 1, lines 5 to 13: adds one level. Adds no nodes if the previous level has no co-occurrences.
TrainedClass growLevel(const ClassTask& task, TrainedClass trainedClass, int level);

} // namespace partscope
