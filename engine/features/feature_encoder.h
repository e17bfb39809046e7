#pragma once

#include "engine/features/feature_extractor.h"
#include "engine/numeric/pca.h"

namespace partscope {

/// Encodes an extractor's features as the PCA-reduced maps that linear filters scan. Stores a reference to `extractor`.
class FeatureEncoder {
public:
    FeatureEncoder(const FeatureExtractor& extractor, int cellSize, const Projection& projection)
        : extractor_(extractor), cellSize_(cellSize), projector_(projection) {}

    /// Encodes `gridSize` cells of `region`, or of the entire image, and adds `padding` zero cells on each side.
    QuantizedFeatureMap encodeGrid(const FeatureSource& source, Size gridSize, Size padding,
                                   const std::optional<AffineFrame>& region = {}) const;
    /// Encodes one window; cells outside the image are zero, as in a padded feature map.
    FeatureMap encodeWindow(const FeatureSource& source, const AffineFrame& window, Size shape) const;

private:
    const FeatureExtractor& extractor_;
    int cellSize_;
    Projector projector_;
};

} // namespace partscope
