#pragma once

#include "engine/crf/graph/window_pool.h"
#include "engine/crf/training_set.h"

namespace partscope {

/// Creates the pool windows of one image. May run concurrently for different images.
struct WindowSampler {
    const WindowFeatureSpace& space;
    const WindowPool& pool;
    const DetectorOptions& options;
    std::uint64_t seed;
    /// One per class.
    std::vector<int> boxCounts;

    /// Samples the objects of `image` with augmentation, its rejected proposals, and `candidates`.
    std::vector<PoolWindow> sampleWindows(const TrainingImage& image, const FeatureSource& featureSource,
                                          const std::vector<Candidate>& candidates) const;
};

} // namespace partscope
