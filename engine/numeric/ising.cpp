#include "engine/numeric/ising.h"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/numeric/ising.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using DoubleTag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<DoubleTag>;
constexpr int kLaneCount = static_cast<int>(hn::MaxLanes(DoubleTag()));

HWY_INLINE Vector splat(double value) {
    return hn::Set(DoubleTag(), value);
}

/// One value per SIMD lane; each lane is one model.
struct LaneArray {
    std::array<double, kLaneCount> values{};

    HWY_INLINE Vector load() const { return hn::LoadU(DoubleTag(), values.data()); }
    HWY_INLINE void store(Vector vector) { hn::StoreU(vector, DoubleTag(), values.data()); }
};

/// Messages and beliefs are stored as odds, so that a sweep needs no transcendental function.
class IsingSolver {
public:
    IsingSolver(const IsingModels& models, IsingBeliefs& beliefs)
        : models_(models), beliefs_(beliefs), odds_(models.fields.rows), unequalWeights_(models.edges.size()),
          messages_(models.edges.size()), degrees_(odds_.size()) {
        for (const auto [m, n] : models.edges) {
            ++degrees_[m];
            ++degrees_[n];
        }
        // Bounds the product of a node's incoming messages, which could otherwise overflow.
        maxCoupling_ = 120.0 / std::ranges::fold_left(degrees_, 10, std::ranges::max);
    }

    void solveBatch(int firstModel, int maxSweepCount) {
        firstModel_ = firstModel;
        initialiseMessages();
        for (int sweep = 0; sweep < maxSweepCount && updateMessages(); ++sweep) {
        }
        computeBeliefs();
    }

private:
    int batchSize() const { return std::min(kLaneCount, models_.fields.columns - firstModel_); }

    Vector loadBatch(std::span<const float> row) const {
        LaneArray lanes;
        std::copy_n(row.begin() + firstModel_, batchSize(), lanes.values.begin());
        return lanes.load();
    }

    void storeBatch(Vector vector, std::span<float> row) const {
        LaneArray lanes;
        lanes.store(vector);
        std::copy_n(lanes.values.begin(), batchSize(), row.begin() + firstModel_);
    }

    void initialiseMessages() {
        const DoubleTag d;
        Vector fieldSum = splat(0);
        Vector alignedLogWeight = splat(0);
        Vector logScale = splat(0);
        for (int n = 0; n < sizeOf(odds_); ++n) {
            const Vector field = loadBatch(models_.fields.row(n));
            const Vector clampedValue = hn::Clamp(field, splat(-40), splat(40));
            odds_[n].store(hn::Exp(d, clampedValue + clampedValue));
            const Vector nodeLogScale = hn::Abs(field - clampedValue) - clampedValue;
            logScale += nodeLogScale;
            // An isolated node is not part of an aligned state, and keeps its own partition function.
            if (degrees_[n] > 0) {
                fieldSum += field;
            } else {
                alignedLogWeight += nodeLogScale + hn::Log(d, odds_[n].load() + splat(1));
            }
        }
        for (int e = 0; e < sizeOf(messages_); ++e) {
            const Vector coupling = loadBatch(models_.couplings.row(e));
            const Vector clampedValue = hn::Clamp(coupling, splat(-maxCoupling_), splat(maxCoupling_));
            unequalWeights_[e].store(hn::Exp(d, splat(-2) * clampedValue));
            messages_[e][0].store(splat(1));
            messages_[e][1].store(splat(1));
            alignedLogWeight += coupling;
            logScale += hn::Abs(coupling - clampedValue) + clampedValue;
        }
        fieldSum_.store(fieldSum);
        alignedLogWeight_.store(alignedLogWeight);
        logScale_.store(logScale);
    }

    /// The odds of one endpoint of an edge, excluding the message received over that edge.
    Vector computeCavityOdds(int edgeIndex, int endpoint) const {
        return odds_[models_.edges[edgeIndex][endpoint]].load() / messages_[edgeIndex][endpoint].load();
    }

    /// Runs one sweep. Returns true if any message has not converged.
    bool updateMessages() {
        Vector maxChange = splat(0);
        for (const int target : {0, 1}) {
            for (int e = 0; e < sizeOf(messages_); ++e) {
                const Vector cavityOdds = computeCavityOdds(e, 1 - target);
                const Vector q = unequalWeights_[e].load();
                LaneArray& message = messages_[e][target];
                const Vector ratio = (cavityOdds + q) / (hn::MulAdd(cavityOdds, q, splat(1)) * message.load());
                LaneArray& odds = odds_[models_.edges[e][target]];
                odds.store(odds.load() * ratio);
                message.store(message.load() * ratio);
                maxChange = hn::Max(maxChange, hn::Abs(ratio - splat(1)));
            }
        }
        return !hn::AllTrue(DoubleTag(), maxChange < splat(1e-3));
    }

    void computeBeliefs() {
        const DoubleTag d;
        Vector betheLogZ = logScale_.load();
        for (int n = 0; n < sizeOf(odds_); ++n) {
            betheLogZ -= splat(degrees_[n] - 1) * hn::Log(d, odds_[n].load() + splat(1));
        }
        for (int e = 0; e < sizeOf(messages_); ++e) {
            const std::array cavityOdds{computeCavityOdds(e, 0), computeCavityOdds(e, 1)};
            const Vector equalWeight = hn::MulAdd(cavityOdds[0], cavityOdds[1], splat(1));
            const Vector unequalWeight = unequalWeights_[e].load() * (cavityOdds[0] + cavityOdds[1]);
            betheLogZ += hn::Log(d, equalWeight + unequalWeight);
            unequalWeights_[e].store((equalWeight - unequalWeight) / (equalWeight + unequalWeight));
        }
        const Vector fieldSum = fieldSum_.load();
        const Vector minorityOdds = hn::Exp(d, hn::Max(splat(-2) * hn::Abs(fieldSum), splat(-80)));
        const Vector alignedLogZ = alignedLogWeight_.load() + hn::Abs(fieldSum) + hn::Log(d, splat(1) + minorityOdds);
        const auto isAligned = alignedLogZ > betheLogZ + splat(1e-4);
        storeBatch(hn::Max(alignedLogZ, betheLogZ), beliefs_.logPartitions);
        for (int e = 0; e < sizeOf(messages_); ++e) {
            storeBatch(hn::IfThenElse(isAligned, splat(1), unequalWeights_[e].load()), beliefs_.correlations.row(e));
        }
        const Vector alignedMean = hn::CopySign((splat(1) - minorityOdds) / (splat(1) + minorityOdds), fieldSum);
        for (int n = 0; n < sizeOf(odds_); ++n) {
            const Vector odds = odds_[n].load();
            const Vector mean = (odds - splat(1)) / (odds + splat(1));
            const bool isIsolated = degrees_[n] == 0;
            storeBatch(isIsolated ? splat(2) * loadBatch(models_.fields.row(n))
                                  : hn::IfThenElse(isAligned, splat(2) * fieldSum, hn::Log(d, odds)),
                       beliefs_.logOdds.row(n));
            storeBatch(isIsolated ? mean : hn::IfThenElse(isAligned, alignedMean, mean), beliefs_.means.row(n));
        }
    }

    const IsingModels& models_;
    IsingBeliefs& beliefs_;
    int firstModel_ = 0;
    double maxCoupling_ = 0;
    std::vector<LaneArray> odds_;
    /// For each edge, the potential of unequal labels relative to that of equal labels.
    std::vector<LaneArray> unequalWeights_;
    /// For each edge, the message to each endpoint.
    std::vector<std::array<LaneArray, 2>> messages_;
    std::vector<int> degrees_;
    LaneArray fieldSum_;
    /// The log of the factor that both aligned states share.
    LaneArray alignedLogWeight_;
    /// The log of the factor divided out of the potentials to convert them to odds.
    LaneArray logScale_;
};

void solveModels(const IsingModels& models, int maxSweepCount, IsingBeliefs& beliefs) {
    IsingSolver solver(models, beliefs);
    for (int firstModel = 0; firstModel < models.fields.columns; firstModel += kLaneCount) {
        solver.solveBatch(firstModel, maxSweepCount);
    }
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(solveModels);

IsingBeliefs runBeliefPropagation(const IsingModels& models, int maxSweepCount) {
    const Matrix nodeMatrix(models.fields.rows, models.fields.columns);
    IsingBeliefs beliefs{nodeMatrix, nodeMatrix, Matrix(sizeOf(models.edges), nodeMatrix.columns),
                         std::vector<float>(nodeMatrix.columns)};
    HWY_DYNAMIC_DISPATCH(solveModels)(models, maxSweepCount, beliefs);
    return beliefs;
}

} // namespace partscope
#endif
