#pragma once

// What a training run will do: its limits, its stages, and the images that each stage reads.
//
// Each subset is a prefix of a hash order, so it is a function of the dataset that an added image seldom changes.

#include "engine/hierarchy/trainer.h"

namespace partscope {

struct ClassImages {
    std::string name;
    /// In hash order.
    std::vector<LabelledImage> images;
};

/// Throws Error if `dataset` exceeds the limits of ClassifierTrainer.
void validateDatasetSize(const ClassData& dataset);

std::vector<Stage> planStages(const ClassifierRequest& request);

/// An evenly spaced sample of `heldOut`, used to evaluate all levels except the last.
std::vector<LabelledImage> subsampleHeldOut(const std::vector<LabelledImage>& heldOut);

/// The images to which the appearance space is fitted: at most 40, from at most 8 classes.
std::vector<LabelledImage> selectSpaceImages(const std::vector<ClassImages>& classes, std::uint64_t seed);

/// Up to `maxCount` images of the classes other than `classIndex`, taken from each in turn.
std::vector<LabelledImage> selectNegativeImages(const std::vector<ClassImages>& classes, int classIndex, int maxCount,
                                                std::uint64_t seed);

/// A hash of `key` and the contents of `images`.
Fingerprint combineSignatures(Fingerprint key, std::span<const LabelledImage> images);

} // namespace partscope
