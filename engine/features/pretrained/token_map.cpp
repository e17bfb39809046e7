#include "engine/features/pretrained/token_map.h"

#include "engine/features/pretrained/row_operations.h"
#include "engine/numeric/dot_products.h"

#include <cmath>

namespace partscope {

TokenMap TokenMap::fromTokens(Size gridSize, const Matrix& tokens) {
    TokenMap map{gridSize, tokens.columns, std::vector<std::int8_t>(tokens.values.size())};
    for (int r = 0; r < tokens.rows; ++r) {
        const auto [minimum, maximum] = std::ranges::minmax(tokens.row(r));
        const float gain = 127 / std::max({-minimum, maximum, 1e-20F});
        std::ranges::transform(tokens.row(r), &map.codes[std::size_t{1} * r * map.width],
                               [gain](float value) { return roundToInt8(value * gain); });
    }
    return map;
}

Matrix TokenMap::decodeTokens(const std::vector<int>& indices) const {
    Matrix tokens(sizeOf(indices), width);
    for (int r = 0; r < tokens.rows; ++r) {
        addScaled(tokens.row(r), 1, getCodes(indices[r]));
        normalise(tokens.row(r));
    }
    return tokens;
}

Size computeTokenGrid(Size imageSize, int tokenCount) {
    const double scale = std::sqrt(tokenCount) / Box::fromSize(imageSize).size();
    const auto countTokens = [&](int length) {
        return std::clamp(static_cast<int>(std::lround(length * scale)), 2, tokenCount / 2);
    };
    return {countTokens(imageSize.width), countTokens(imageSize.height)};
}

} // namespace partscope
