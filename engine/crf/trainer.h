#pragma once

#include "engine/core/lru_cache.h"
#include "engine/core/workers.h"
#include "engine/crf/descriptor_selection.h"
#include "engine/crf/snapshot.h"
#include "engine/data/image_files.h"

namespace partscope {

struct DetectorRequest {
    BoxData dataset;
    DetectorOptions options;
    std::uint64_t seed = 0;
    /// Evaluate on the held-out images after every mining round, as well as at the end. Does not affect the model.
    bool shouldEvaluateEachRound = false;
    /// If at least half of the images are unchanged since the previous run, update its model, in time and memory
    /// independent of the image count. The result only approximates a full run.
    bool isIncremental = false;
    /// Null restricts training to handcrafted descriptors.
    std::shared_ptr<const TokenEncoder> encoder;
};

/// Trains detectors. Reuses the previous run's filters if the dataset, seed and filter options match. Not reentrant.
class DetectorTrainer {
public:
    /// Each class requires up to 50 MB of samples.
    static constexpr int kMaxClassCount = 200;

    explicit DetectorTrainer(ImageLoader loadImage);
    ~DetectorTrainer();

    /// Blocks until training ends. Throws Error if there is no valid training box, and Cancelled after a stop request.
    std::shared_ptr<const DetectorSnapshot> train(const DetectorRequest& request, const Workers& workers,
                                                  Observer& observer);

private:
    struct WarmStartState;
    class TrainingRun;

    /// `request` has resolved options.
    std::shared_ptr<const DetectorSnapshot> trainResolved(const DetectorRequest& request, const Workers& workers,
                                                          Observer& observer);

    ImageLoader loadImage_;
    std::unique_ptr<WarmStartState> warmStart_;
    LruCache<DescriptorSelection> selections_;
};

} // namespace partscope
