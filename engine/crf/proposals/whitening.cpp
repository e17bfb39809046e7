#include "engine/crf/proposals/whitening.h"

#include "engine/numeric/dot_products.h"

#include <Eigen/Cholesky>

namespace partscope {
namespace {

int getOffsetRow(int dx, int dy) {
    return dy * 2 * BackgroundCovariance::kMaxFilterSize + dx + BackgroundCovariance::kMaxFilterSize;
}

} // namespace

BackgroundCovariance::BackgroundCovariance(const std::vector<FeatureMap>& featureMaps)
    : covariances_(getOffsetRow(kMaxFilterSize, kMaxFilterSize - 1), featureMaps.front().depth) {
    float cellCount = 0;
    for (const FeatureMap& map : featureMaps) {
        cellCount += map.columns * map.rows;
        for (int dy = 0; dy < kMaxFilterSize; ++dy) {
            for (int dx = 1 - kMaxFilterSize; dx < kMaxFilterSize; ++dx) {
                addAutocorrelation(map, dx, dy, covariances_.row(getOffsetRow(dx, dy)));
            }
        }
    }
    // Dividing by the total cell count, not the pair count of each offset, keeps the matrix positive semi-definite.
    for (float& sum : covariances_.values) {
        sum /= cellCount;
    }
}

float BackgroundCovariance::getCovariance(int dx, int dy, int channel) const {
    return covariances_(dy < 0 ? getOffsetRow(-dx, -dy) : getOffsetRow(dx, dy), channel);
}

Whitener::Whitener(const BackgroundCovariance& background, Size shape, float ridgePenalty) {
    const int cellCount = shape.width * shape.height;
    inverseCholesky_ = FeatureMap({cellCount * (cellCount + 1) / 2, 1}, background.depth());
    double meanSquare = 1e-6;
    for (int channel = 0; channel < background.depth(); ++channel) {
        const Eigen::MatrixXf matrix = Eigen::MatrixXf::NullaryExpr(cellCount, cellCount, [&](int i, int j) {
            const int dx = i % shape.width - j % shape.width;
            return background.getCovariance(dx, i / shape.width - j / shape.width, channel) +
                   (i == j ? ridgePenalty : 0);
        });
        const Eigen::MatrixXf inverse = matrix.llt().matrixL().solve(Eigen::MatrixXf::Identity(cellCount, cellCount));
        meanSquare += cellCount - ridgePenalty * inverse.squaredNorm();
        for (int i = 0, entryIndex = 0; i < cellCount; ++i) {
            for (int j = 0; j <= i; ++j) {
                inverseCholesky_.at(entryIndex++, 0)[channel] = inverse(i, j);
            }
        }
    }
    // The lower bound of 1 handles a constant background, whose norm is zero.
    scaleValues(inverseCholesky_.values, static_cast<float>(1 / std::sqrt(std::max(meanSquare, 1.0))));
}

} // namespace partscope
