#pragma once

// The feature spaces shared by all classes. They are fitted once, on a few images, and reused by warm starts.

#include "engine/crf/training_set.h"

namespace partscope {

/// Random image regions, scaled so that objects are about the size of a filter.
std::vector<Image> sampleBackgroundImages(TrainingSet& trainingSet, const DetectorOptions& options);

WindowFeatureSpace fitWindowFeatureSpace(TrainingSet& trainingSet, const DetectorOptions& options, std::uint64_t seed,
                                         std::shared_ptr<const FeatureExtractor> pretrainedExtractor);

/// The mean image of the windows of up to 60 objects of class `classIndex`.
Image computeMeanPositive(TrainingSet& trainingSet, int classIndex, const WindowFeatureSpace& space);

} // namespace partscope
