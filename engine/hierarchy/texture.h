#pragma once

// The texture feature: second-order pooling of an image's descriptors, independent of the codebook. A word retains only
// its best match and a count, which is insufficient for classes without recurring parts, such as animals in arbitrary
// poses.

#include "engine/core/matrix.h"
#include "engine/hierarchy/appearance.h"

namespace partscope {

/// The texture feature of an image. For pretrained descriptors, it is the class token: the transformer's own pooling.
std::vector<float> computeTexture(const ImageFeatures& features, const AppearanceSpace& space);

/// Divides `margin`, the centred dot product of the texture feature with `weights`, among the regions. Exact for
/// second-order pooling, where the regions share the margin of the mean texture equally. For the class token, the
/// softmax of its cosines with the other tokens approximates the transformer's attention.
std::vector<float> distributeTextureMargin(const ImageFeatures& features, const AppearanceSpace& space,
                                           std::span<const float> weights, float margin);

/// The size of computeSecondOrderPooling() for descriptors of `dimensionCount` values.
inline int computeTextureSize(int dimensionCount) {
    return (dimensionCount + 1) * (dimensionCount + 2) / 2;
}

/// The fourth root of the second-moment matrix of `descriptors` (Carreira et al., 2012), as a vector.
std::vector<float> computeSecondOrderPooling(const Matrix& descriptors);

/// The contribution of each descriptor x to weights . computeSecondOrderPooling(descriptors). The matrix root is the
/// mean of x x' times a gain matrix, so the dot product is a sum over the descriptors.
std::vector<float> decomposeTextureScore(const Matrix& descriptors, std::span<const float> weights);

} // namespace partscope
