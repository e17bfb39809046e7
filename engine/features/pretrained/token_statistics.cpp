#include "engine/features/pretrained/token_statistics.h"

#include "engine/core/random.h"
#include "engine/numeric/pca.h"
#include "engine/numeric/statistics.h"

namespace partscope {

namespace {

/// The 4-connected component of `seedIndex` among the cells of `map` that exceed `threshold`.
std::vector<int> findComponent(Matrix map, int seedIndex, float threshold) {
    std::vector indices{seedIndex};
    map.values[seedIndex] = -HUGE_VALF;
    for (int visitedCount = 0; visitedCount < sizeOf(indices); ++visitedCount) {
        const auto [row, column] = std::div(indices[visitedCount], map.columns);
        for (const auto [x, y] :
             {std::array{column - 1, row}, {column + 1, row}, {column, row - 1}, {column, row + 1}}) {
            if (x >= 0 && y >= 0 && x < map.columns && y < map.rows && map(y, x) > threshold) {
                map(y, x) = -HUGE_VALF;
                indices.push_back(y * map.columns + x);
            }
        }
    }
    return indices;
}

Box computeTokenBounds(const std::vector<int>& tokenIndices, int columnCount) {
    const auto [left, right] = std::ranges::minmax(mapToVector(tokenIndices, [&](int t) { return t % columnCount; }));
    const auto [top, bottom] = std::ranges::minmax(mapToVector(tokenIndices, [&](int t) { return t / columnCount; }));
    return {1.0 * left, 1.0 * top, right + 1.0, bottom + 1.0};
}

} // namespace

Image renderPrincipalColours(const TokenMap& tokens) {
    // The cost of the eigendecomposition is cubic in the dimension, so it runs in a subspace.
    constexpr int kSubspaceSize = 32;
    const Matrix rows = tokens.decodePatchTokens();
    const Projection subspace = fitSubspace(rows.gatherRows(Random("colours").samplePermutation(rows.rows)),
                                            std::min(kSubspaceSize, rows.rows - 1));
    const Matrix points = subspace.transform(rows);
    const Matrix components = fitPca(points, 3, 1).transform(points);
    Image colours(tokens.gridSize.width, tokens.gridSize.height);
    for (int t = 0; t < components.rows; ++t) {
        const auto toChannel = [&](int c) { return 255 * computeSigmoid(1.6F * components(t, c)); };
        colours.pixels[t] = Colour{toChannel(0), toChannel(1), toChannel(2)}.pack();
    }
    return colours;
}

TokenSimilarity::TokenSimilarity(const TokenMap& tokens)
    : gridSize_(tokens.gridSize), directions_(tokens.decodePatchTokens()) {
    std::vector<float> mean(directions_.columns);
    addWeightedRows(mean, std::vector(directions_.rows, 1.F / directions_.rows), directions_);
    for (int t = 0; t < directions_.rows; ++t) {
        addScaled(directions_.row(t), -1, mean);
        normalise(directions_.row(t));
    }
}

Matrix TokenSimilarity::computeMap(const std::vector<int>& referenceIndices) const {
    std::vector<float> reference(directions_.columns);
    for (const int t : referenceIndices) {
        addScaled(reference, 1, directions_.row(t));
    }
    normalise(reference);
    Matrix map(gridSize_.height, gridSize_.width);
    map.values = multiplyMatrixVector(directions_, reference);
    return map;
}

Box TokenSimilarity::findRegion(int tokenIndex, float threshold) const {
    // One token resembles only its own part. The mean of a region also resembles the rest of the object.
    constexpr int kIterationCount = 3;
    std::vector indices{tokenIndex};
    for (int iteration = 0; iteration < kIterationCount; ++iteration) {
        indices = findComponent(computeMap(indices), tokenIndex, threshold);
    }
    return computeTokenBounds(indices, gridSize_.width);
}

} // namespace partscope
