#pragma once

// Whitening removes the correlation between neighbouring cells of natural images. The mean of a few whitened positives
// is then a usable LDA detector (Hariharan, Malik and Ramanan, 2012).

#include "engine/features/feature_map.h"

namespace partscope {

/// The spatial autocovariance of each feature channel.
class BackgroundCovariance {
public:
    /// The maximum filter width and height, in cells.
    static constexpr int kMaxFilterSize = 24;

    explicit BackgroundCovariance(const std::vector<FeatureMap>& featureMaps);

    int depth() const { return covariances_.columns; }
    float getCovariance(int dx, int dy, int channel) const;

private:
    Matrix covariances_;
};

/// Whitens windows of one shape, so that background windows have a mean squared norm of 1.
class Whitener {
public:
    Whitener(const BackgroundCovariance& background, Size shape, float ridgePenalty);

    int depth() const { return inverseCholesky_.depth; }

    FeatureMap whitenWindow(const FeatureMap& window) const {
        return multiplyTriangular(inverseCholesky_, window, false);
    }
    /// Returns f such that dot(f, window) = dot(weights, whitenWindow(window)).
    FeatureMap toUnwhitenedFilter(const FeatureMap& weights) const {
        return multiplyTriangular(inverseCholesky_, weights, true);
    }

private:
    FeatureMap inverseCholesky_;
};

} // namespace partscope
