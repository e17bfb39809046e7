#include "engine/numeric/kmeans.h"

#include <utility>

namespace partscope {
namespace {
constexpr int kChunkSize = 1024;
}

KMeans::KMeans(const Matrix& points, int clusterCount, Random random)
    : points_(points), random_(random),
      centres_(points.gatherRows(random_.sampleWithoutReplacement(points.rows, clusterCount))),
      assignments_(points.rows, -1) {
    for (int first = 0; first < points.rows; first += kChunkSize) {
        chunks_.emplace_back(points.sliceRows(first, std::min(kChunkSize, points.rows - first)));
    }
}

int KMeans::iterate(const Workers& workers) {
    // Reinitialise each empty cluster at a random point.
    for (int c = 0; c < sizeOf(clusterSizes_); ++c) {
        if (clusterSizes_[c] == 0) {
            centres_.setRow(c, points_.row(random_.sampleIndex(points_.rows)));
        }
    }
    // The nearest centre c maximises x.c - |c|^2 / 2.
    const std::vector<float> biases = computeDistanceBiases(centres_);
    const auto findNearest = [&](int i) { return findBestMatches(centres_, biases, chunks_[i]).argmaxRows; };
    const auto nearestCentres = workers.map(sizeOf(chunks_), findNearest);
    int changedCount = 0;
    for (int p = 0; p < points_.rows; ++p) {
        const int clusterIndex = nearestCentres[p / kChunkSize][p % kChunkSize];
        changedCount += std::exchange(assignments_[p], clusterIndex) != clusterIndex ? 1 : 0;
    }
    updateCentres();
    return changedCount;
}

void KMeans::updateCentres() {
    clusterSizes_.assign(centres_.rows, 0);
    for (const int clusterIndex : assignments_) {
        ++clusterSizes_[clusterIndex];
    }
    centres_ = Matrix(centres_.rows, centres_.columns);
    for (int p = 0; p < points_.rows; ++p) {
        addScaled(centres_.row(assignments_[p]), 1.F / clusterSizes_[assignments_[p]], points_.row(p));
    }
}

float KMeans::computeSquaredDistance(int pointIndex) const {
    const auto x = points_.row(pointIndex);
    const auto centre = centres_.row(assignments_[pointIndex]);
    return std::max(0.F, dot(x, x) - 2 * dot(x, centre) + dot(centre, centre));
}

double KMeans::computeInertia() const {
    return sumOf(std::views::iota(0, points_.rows), 0.0, [this](int p) { return computeSquaredDistance(p); });
}

double KMeans::computeBic() const {
    const double n = points_.rows;
    const double d = points_.columns;
    const double k = centres_.rows;
    const double degreesOfFreedom = d * std::max(1.0, n - k);
    const double variance = std::max(1e-12, computeInertia() / degreesOfFreedom);
    double logLikelihood = -n * d / 2 * std::log(2 * std::numbers::pi * variance) - degreesOfFreedom / 2;
    for (const int size : clusterSizes_) {
        logLikelihood += size > 0 ? size * std::log(size / n) : 0;
    }
    return logLikelihood - k * (d + 1) / 2 * std::log(n);
}

} // namespace partscope
