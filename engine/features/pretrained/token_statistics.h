#pragma once

// Maps that summarise the tokens of one image.

#include "engine/core/image.h"
#include "engine/features/pretrained/token_map.h"

namespace partscope {

/// One pixel per token: its first three principal components as red, green and blue.
Image renderPrincipalColours(const TokenMap& tokens);

/// Cosines between the tokens of an image, after subtracting their mean.
class TokenSimilarity {
public:
    /// The cosine that most often outlines a whole object.
    static constexpr float kObjectThreshold = 0.12F;

    explicit TokenSimilarity(const TokenMap& tokens);

    /// The cosine of each token with the mean of the tokens `referenceIndices`. One row per row of the grid.
    Matrix computeMap(const std::vector<int>& referenceIndices) const;
    /// The bounds, in tokens, of the connected region around `tokenIndex` whose cosines with its own mean exceed
    /// `threshold`.
    Box findRegion(int tokenIndex, float threshold = kObjectThreshold) const;

private:
    Size gridSize_;
    Matrix directions_;
};

} // namespace partscope
