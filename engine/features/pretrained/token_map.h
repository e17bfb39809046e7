#pragma once

#include "engine/core/box.h"
#include "engine/core/matrix.h"

#include <cstdint>

namespace partscope {

/// The output of the encoder for one image. Only the direction of each token is stored, in 8 bits per channel.
struct TokenMap {
    Size gridSize;
    int width = 0;
    /// The patch tokens in row-major order, then the class token.
    std::vector<std::int8_t> codes;

    /// `tokens` is the output of VisionTransformer::computeTokens().
    static TokenMap fromTokens(Size gridSize, const Matrix& tokens);

    int tokenCount() const { return gridSize.width * gridSize.height; }
    /// The token nearest to `point`, whose coordinates are fractions of the image size.
    int findTokenIndex(Vec2 point) const {
        const auto toIndex = [](float fraction, int count) {
            return static_cast<int>(std::clamp(fraction * count, 0.F, count - 1.F));
        };
        return toIndex(point.y, gridSize.height) * gridSize.width + toIndex(point.x, gridSize.width);
    }
    std::span<const std::int8_t> getCodes(int tokenIndex) const {
        return std::span(codes).subspan(std::size_t{1} * tokenIndex * width, width);
    }
    /// One row of unit length per index; the index of the class token is tokenCount().
    Matrix decodeTokens(const std::vector<int>& indices) const;
    Matrix decodePatchTokens() const { return decodeTokens(makeIndices(tokenCount())); }
    std::vector<float> decodeClassToken() const { return decodeTokens({tokenCount()}).values; }
};

/// The grid of about `tokenCount` square patches that covers an image of `imageSize`.
Size computeTokenGrid(Size imageSize, int tokenCount);

} // namespace partscope
