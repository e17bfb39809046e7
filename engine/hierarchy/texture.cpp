#include "engine/hierarchy/texture.h"

#include "engine/numeric/pca.h"
#include "engine/numeric/statistics.h"

#include <cmath>
#include <numbers>

namespace partscope {
namespace {

/// eigenvalue * gain is the fourth root of `eigenvalue`, up to a ridge term.
float computeGain(float eigenvalue) {
    return std::pow(eigenvalue + 1e-4F, -0.75F);
}

/// The constant column makes the second moments include the mean.
Matrix appendConstantColumn(const Matrix& descriptors) {
    Matrix result(descriptors.rows, descriptors.columns + 1, 0.3F);
    for (int r = 0; r < descriptors.rows; ++r) {
        result.setRow(r, descriptors.row(r));
    }
    return result;
}

Matrix computeSecondMoments(const Matrix& descriptors) {
    const Matrix columns = descriptors.transposed();
    Matrix moments = multiplyQuantized(columns, QuantizedMatrix(columns));
    for (float& moment : moments.values) {
        moment /= descriptors.rows;
    }
    return moments;
}

/// Visits the lower triangle, with the factor that preserves the Frobenius inner product of symmetric matrices.
void forEachLowerEntry(int side, const auto& visitor) {
    for (int row = 0, entryIndex = 0; row < side; ++row) {
        for (int column = 0; column <= row; ++column) {
            visitor(entryIndex++, row, column, row == column ? 1 : std::numbers::sqrt2_v<float>);
        }
    }
}

} // namespace

std::vector<float> computeTexture(const ImageFeatures& features, const AppearanceSpace& space) {
    return space.pretrainedExtractor ? space.pretrainedExtractor->getTokens(features.source).decodeClassToken()
                                     : computeSecondOrderPooling(features.descriptors);
}

std::vector<float> distributeTextureMargin(const ImageFeatures& features, const AppearanceSpace& space,
                                           std::span<const float> weights, float margin) {
    if (space.pretrainedExtractor) {
        constexpr float kInverseTemperature = 10;
        const TokenMap& tokens = space.pretrainedExtractor->getTokens(features.source);
        const auto cosines = multiplyMatrixVector(tokens.decodePatchTokens(), tokens.decodeClassToken());
        return mapToVector(softmax(cosines, kInverseTemperature), [&](float weight) { return weight * margin; });
    }
    const std::vector<float> scores = decomposeTextureScore(features.descriptors, weights);
    const float baseline = (std::reduce(scores.begin(), scores.end()) - margin) / sizeOf(scores);
    return mapToVector(scores, [&](float score) { return score - baseline; });
}

std::vector<float> computeSecondOrderPooling(const Matrix& descriptors) {
    const Matrix root = applyToEigenvalues(computeSecondMoments(appendConstantColumn(descriptors)),
                                           [](float value) { return value * computeGain(value); });
    std::vector<float> texture(computeTextureSize(descriptors.columns));
    forEachLowerEntry(root.rows, [&](int i, int r, int c, float factor) { texture[i] = factor * root(r, c); });
    return texture;
}

std::vector<float> decomposeTextureScore(const Matrix& descriptors, std::span<const float> weights) {
    const Matrix augmentedRows = appendConstantColumn(descriptors);
    Matrix weightMatrix(augmentedRows.columns, augmentedRows.columns);
    forEachLowerEntry(weightMatrix.rows, [&](int entryIndex, int row, int column, float factor) {
        weightMatrix(row, column) = weightMatrix(column, row) = weights[entryIndex] / factor;
    });
    const Matrix gains = applyToEigenvalues(computeSecondMoments(augmentedRows), computeGain);
    const Matrix weightedRows = multiplyQuantized(augmentedRows, QuantizedMatrix(weightMatrix));
    const Matrix whitenedRows = multiplyQuantized(augmentedRows, QuantizedMatrix(gains));
    const int rowCount = augmentedRows.rows;
    return mapIndices(rowCount, [&](int r) { return dot(weightedRows.row(r), whitenedRows.row(r)) / rowCount; });
}

} // namespace partscope
