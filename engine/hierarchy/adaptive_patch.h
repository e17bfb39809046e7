#pragma once

// Section 3.2: selects the patch size of a compound that minimises the variance of its instances.

#include "engine/core/workers.h"
#include "engine/hierarchy/snapshot.h"

namespace partscope {

/// The fraction of values that eq. 5 discards at each extreme.
inline constexpr float kTrimFraction = 0.1F;

/// With patch.relative, the selected size is the largest whose variance is within this of the minimum.
inline constexpr float kRelativeVarianceTolerance = 0.04F;

struct PatchInstance {
    const FeatureSource* source = nullptr;
    AffineFrame frame;
};

struct AdaptivePatch {
    Vec2 size;
    /// The descriptors of the instances at `size`, one per row, with their trimmed mean and their variance about it.
    Matrix descriptors;
    std::vector<float> mean;
    std::vector<float> variance;
    /// `record.relation` is not set.
    CompoundRecord record;
};

/// The grid of patch sizes for the compounds of one level. Stores references to `space` and `options`.
///
/// Raw variance is lowest for patches that are small or thin, whatever they show. With options.isRelative, it is
/// therefore divided by the variance of unaligned patches of the same size: random rotations of `levelInstances`.
class PatchSizeSearch {
public:
    PatchSizeSearch(const std::vector<PatchInstance>& levelInstances, const AppearanceSpace& space,
                    const ClassifierOptions::AdaptivePatch& options, const Workers& workers);

    /// Eq. 6. `instances` must not be empty. Thread-safe.
    AdaptivePatch fitAdaptivePatch(const std::vector<PatchInstance>& instances) const;

private:
    Vec2 getSize(int sizeIndex) const {
        return {sides_[sizeIndex % sizeOf(sides_)], sides_[sizeIndex / sizeOf(sides_)]};
    }
    int selectSize(const std::vector<float>& variances) const;
    /// One row per size.
    Matrix describeSizes(const PatchInstance& instance) const;

    const AppearanceSpace& space_;
    const ClassifierOptions::AdaptivePatch& options_;
    /// A geometric sequence.
    std::vector<float> sides_;
    /// The divisor of the variance at each size.
    std::vector<float> baselineVariances_;
};

} // namespace partscope
