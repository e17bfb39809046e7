#pragma once

#include "engine/core/workers.h"
#include "engine/crf/graph/window_pool.h"
#include "engine/crf/snapshot.h"

namespace partscope {

/// The training state of the second stage: the window pool and its feature space.
class RescorerTrainer {
public:
    enum class Phase { Svms, Topology };
    /// Called after each step, with the completed `fraction` of `phase`.
    using ProgressCallback = std::function<void(Phase phase, double fraction, const std::string& step)>;

    RescorerTrainer(DetectorOptions options, WindowFeatureSpace space)
        : options_(std::move(options)), featureSpace_(std::move(space)) {}

    const WindowFeatureSpace& featureSpace() const { return featureSpace_; }
    WindowPool& pool() { return pool_; }

    /// Trains on the current pool, and updates the rescorer, calibration and topology in `state` after each step.
    /// `objectCount` counts the objects of the fully labelled images.
    void trainRescorer(DetectorSnapshot& state, int objectCount, const Workers& workers,
                       const ProgressCallback& onStep);

private:
    DetectorOptions options_;
    WindowFeatureSpace featureSpace_;
    WindowPool pool_;
};

} // namespace partscope
