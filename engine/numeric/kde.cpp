#include "engine/numeric/kde.h"

#include "engine/numeric/point_pairs.h"

namespace partscope {
namespace {

// Terms this many nats below the maximum vanish in a float sum.
constexpr float kLogCutoff = 16;

/// One unevaluated kernel of a product. An index of -1 denotes the floor of that factor.
struct ProductTerm {
    float logHeight;
    int indexA;
    int indexB;

    friend auto operator<=>(const ProductTerm&, const ProductTerm&) = default;
};

/// A min-heap of the `maxCount` highest terms.
struct TermHeap {
    int maxCount;
    std::vector<ProductTerm> terms;

    float threshold() const { return sizeOf(terms) < maxCount ? kLogZero : terms.front().logHeight; }

    void push(ProductTerm term) {
        if (term.logHeight <= threshold()) {
            return;
        }
        if (sizeOf(terms) == maxCount) {
            std::ranges::pop_heap(terms, std::greater());
            terms.pop_back();
        }
        terms.push_back(term);
        std::ranges::push_heap(terms, std::greater());
    }
};

float computePosePenalty(const Kernel& p, const Kernel& q, float deviation) {
    const Vec2 u = p.frame.pose.xAxis();
    const Vec2 v = q.frame.pose.xAxis();
    return (u - v).squaredLength() /
           (2 * deviation * deviation * std::sqrt(u.squaredLength() * v.squaredLength()) + 1e-6F);
}

/// `a` and `b` are sorted by descending height, so the inner loop stops at the first pair below the heap's threshold.
std::vector<ProductTerm> findTopTerms(const Kde& a, const Kde& b, int maxCount, float poseDeviation) {
    TermHeap heap{maxCount};
    for (int i = 0; i < sizeOf(a.kernels); ++i) {
        heap.push({a.kernels[i].logHeight + b.logFloor, i, -1});
    }
    for (int j = 0; j < sizeOf(b.kernels); ++j) {
        heap.push({b.kernels[j].logHeight + a.logFloor, -1, j});
    }
    for (int i = 0; i < sizeOf(a.kernels); ++i) {
        const Kernel& p = a.kernels[i];
        for (int j = 0; j < sizeOf(b.kernels) && p.logHeight + b.kernels[j].logHeight > heap.threshold(); ++j) {
            const Kernel& q = b.kernels[j];
            // The trace bounds the eigenvalues of a covariance, which rejects most pairs without a division.
            const float trace = p.covariance.xx + p.covariance.yy + q.covariance.xx + q.covariance.yy;
            const Vec2 offset = p.frame.centre - q.frame.centre;
            if (offset.squaredLength() >
                2 * trace * std::min(kLogCutoff, p.logHeight + q.logHeight - heap.threshold())) {
                continue;
            }
            const float exponent = computeSquaredMahalanobis(offset, p.covariance + q.covariance) / 2 +
                                   (poseDeviation > 0 ? computePosePenalty(p, q, poseDeviation) : 0);
            if (exponent < kLogCutoff) {
                heap.push({p.logHeight + q.logHeight - exponent, i, j});
            }
        }
    }
    std::ranges::sort_heap(heap.terms, std::greater());
    return std::move(heap.terms);
}

float computeLogMass(const Kernel& kernel) {
    return kernel.logHeight + std::log(2 * kPi * kernel.covariance.scale());
}

} // namespace

float Kde::computeLogDensity(Vec2 point) const {
    // A running log-sum-exp.
    float maxLog = logFloor;
    float sum = 1;
    for (const Kernel& kernel : kernels) {
        const float value = kernel.computeLogValue(point);
        if (value > maxLog) {
            sum = sum * std::exp(maxLog - value) + 1;
            maxLog = value;
        } else if (value > maxLog - kLogCutoff) {
            sum += std::exp(value - maxLog);
        }
    }
    return maxLog + std::log(sum);
}

std::vector<float> Kde::computeCentreLogDensities() const {
    if (kernels.size() <= 1) {
        return mapToVector(kernels, &Kernel::logHeight);
    }
    // Densities are summed relative to the highest kernel to avoid overflow.
    const float maxLog = std::ranges::max(kernels, {}, &Kernel::logHeight).logHeight;
    return mapToVector(sumKernelsAtCentres(kernels, maxLog), [&](float sum) { return maxLog + std::log(sum); });
}

Peak findPeak(const Kde& kde) {
    if (kde.kernels.empty()) {
        return {};
    }
    const AffineFrame& frame = kde.kernels[argmax(kde.computeCentreLogDensities())].frame;
    return {frame, kde.computeLogDensity(frame.centre)};
}

void truncateKernels(Kde& kde, int maxCount) {
    if (!std::ranges::is_sorted(kde.kernels, std::greater(), &Kernel::logHeight)) {
        std::ranges::stable_sort(kde.kernels, std::greater(), &Kernel::logHeight);
    }
    truncate(kde.kernels, maxCount);
}

std::vector<Kernel> findDistinctModes(std::vector<Kernel> kernels, float minDistance, int maxCount) {
    std::ranges::stable_sort(kernels, std::greater(), &Kernel::logHeight);
    std::vector<Kernel> modes;
    std::vector<std::pair<Vec2, Mat2>> centresAndPrecisions;
    for (int i = 0; i < sizeOf(kernels) && sizeOf(modes) < maxCount; ++i) {
        const auto isWithinMode = [&](const std::pair<Vec2, Mat2>& mode) {
            const Vec2 offset = kernels[i].frame.centre - mode.first;
            return offset.dot(mode.second * offset) < minDistance * minDistance;
        };
        if (std::ranges::none_of(centresAndPrecisions, isWithinMode)) {
            modes.push_back(kernels[i]);
            centresAndPrecisions.emplace_back(kernels[i].frame.centre, kernels[i].covariance.inverse());
        }
    }
    return modes;
}

Kde multiplyKdes(Kde a, Kde b, int maxCount, PoseCombiner combinePoses, float poseDeviation) {
    truncateKernels(a, sizeOf(a.kernels));
    truncateKernels(b, sizeOf(b.kernels));
    Kde product{{}, a.logFloor + b.logFloor};
    for (const ProductTerm& term : findTopTerms(a, b, maxCount, poseDeviation)) {
        Kernel kernel = term.indexA >= 0 ? a.kernels[term.indexA] : b.kernels[term.indexB];
        if (term.indexA >= 0 && term.indexB >= 0) {
            const Kernel& other = b.kernels[term.indexB];
            const Mat2 gain = kernel.covariance * (kernel.covariance + other.covariance).inverse();
            const Vec2 centre = kernel.frame.centre + gain * (other.frame.centre - kernel.frame.centre);
            kernel = {{centre, combinePoses(kernel, other)}, gain * other.covariance};
        }
        kernel.logHeight = term.logHeight;
        product.kernels.push_back(kernel);
    }
    return product;
}

Kde resampleKde(const Kde& kde, int sampleCount, Random random) {
    if (kde.kernels.empty()) {
        return kde;
    }
    std::vector<float> cumulativeMass = mapToVector(kde.kernels, computeLogMass);
    const float maxLog = std::ranges::max(cumulativeMass);
    float total = 0;
    for (float& value : cumulativeMass) {
        value = total += std::exp(value - maxLog);
    }

    // Systematic resampling: one random phase gives each kernel its expected sample count to within 1.
    Kde result{{}, kde.logFloor};
    const float phase = random.sampleUniform();
    for (int s = 0, k = 0; s < sampleCount; ++s) {
        while (k + 1 < sizeOf(cumulativeMass) && cumulativeMass[k] < total * (s + phase) / sampleCount) {
            ++k;
        }
        Kernel sample = kde.kernels[k];
        sample.frame.centre = sample.frame.centre + sample.covariance.squareRoot() * random.sampleNormalPair();
        result.kernels.push_back(sample);
    }

    constexpr float kMinVariance = 1;
    const int neighbourRank = std::min(static_cast<int>(std::lround(std::sqrt(sampleCount))), sampleCount - 1);
    const std::vector<float> squaredDistances = computeNeighbourDistances(result.kernels, neighbourRank);
    for (auto [sample, squaredDistance] : std::views::zip(result.kernels, squaredDistances)) {
        // A Gaussian whose root-mean-square radius is the neighbour distance.
        const float variance = std::max(squaredDistance / 2, kMinVariance);
        sample.covariance = Mat2::scaling(variance);
        sample.logHeight = maxLog + std::log(total / sampleCount / (2 * kPi * variance));
    }
    return result;
}

} // namespace partscope
