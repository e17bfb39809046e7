#include "engine/hierarchy/relations.h"

#include <map>
#include <set>

namespace partscope {
namespace {

/// Accepts a pair only if both nodes have been used fewer than `limit` times.
struct ReuseLimiter {
    int limit;
    std::map<int, int> useCounts;

    bool tryAddPair(std::array<int, 2> nodes) {
        if (useCounts[nodes[0]] >= limit || useCounts[nodes[1]] >= limit) {
            return false;
        }
        ++useCounts[nodes[0]];
        ++useCounts[nodes[1]];
        return true;
    }
};

/// Eq. 7: the compound is at the midpoint, so means are scaled by 1/2 and covariances by 1/4.
GaussianMixture toMidpoint(GaussianMixture mixture) {
    std::erase_if(mixture, [](const Gaussian& component) { return component.weight < 0.01F; });
    for (Gaussian& component : mixture) {
        component = {component.weight, 0.5F * component.mean, 0.25F * component.covariance};
    }
    return mixture;
}

/// The compound's x axis runs from the first child to the second, and its unit is their distance.
GaussianMixture fromMidpoint(const Gaussian& relation, float childPosition) {
    const Mat2 toCompound = Mat2::similarity(relation.mean).inverse();
    return {{1, {childPosition, 0}, toCompound.transformCovariance(0.25F * relation.covariance)}};
}

} // namespace

RelationSearch::RelationSearch(const InstancesByImage& instances, const InstancesByImage& negativeInstances,
                               int nodeCount, int maxCount, const ClassifierOptions::Graph& options,
                               const Workers& workers)
    : options_(options), neighbourhood_{options.minDistance, options.maxDistance}, maxCount_(maxCount),
      minSupport_(std::min(sizeOf(instances), std::max(2, sizeOf(instances) / 8))), workers_(workers) {
    constexpr int kCandidatesPerNode = 4;
    ReuseLimiter limiter{2 * options.maxParentCount};
    for (const CorrelatedPair& pair :
         findCorrelatedPairs(instances, negativeInstances, nodeCount, neighbourhood_, workers)) {
        if (pairCount() == kCandidatesPerNode * maxCount) {
            break;
        }
        // The reversed pair describes the same spatial relation.
        const std::array reversedNodes{pair.nodes[1], pair.nodes[0]};
        if (!std::ranges::contains(pairs_, reversedNodes, &Pair::nodes) && limiter.tryAddPair(pair.nodes)) {
            pairs_.push_back({.nodes = pair.nodes});
        }
    }
    workers.forEach(pairCount(), [&](int p) {
        Pair& pair = pairs_[p];
        pair.cooccurrences = findCooccurrences(pair.nodes, instances, neighbourhood_);
        const MixturePrior prior{.clutterDensity = 1 / neighbourhood_.area(),
                                 .maxComponentCount = options.maxComponentCount};
        pair.fit = MixtureFit(mapToVector(pair.cooccurrences, &Cooccurrence::forwardOffset), prior);
    });
}

bool RelationSearch::iterate() {
    const auto improvementFlags = workers_.map(pairCount(), [&](int p) { return pairs_[p].fit.iterate() ? 1 : 0; });
    return std::ranges::contains(improvementFlags, 1);
}

std::optional<Relation> RelationSearch::createRelation(const Pair& pair, int componentIndex) const {
    Gaussian forwardGaussian = pair.fit.mixture()[componentIndex];
    forwardGaussian.weight = 1;
    std::set<int> imageIndices;
    std::vector<Vec2> backwardOffsets;
    for (const Cooccurrence& cooccurrence : pair.cooccurrences) {
        if (pair.fit.findComponent(cooccurrence.forwardOffset) == componentIndex) {
            imageIndices.insert(cooccurrence.imageIndex);
            backwardOffsets.push_back(cooccurrence.backwardOffset);
        }
    }
    // A mean too close to the first child leaves the compound's axis undefined.
    if (sizeOf(imageIndices) < minSupport_ || forwardGaussian.mean.length() < neighbourhood_.minRadius) {
        return std::nullopt;
    }
    // The backward relation is fitted separately, since the second child has a different pose.
    MixtureFit backwardFit(std::move(backwardOffsets),
                           {.initialDeviation = 1, .maxComponentCount = options_.maxComponentCount});
    backwardFit.runToConvergence();

    const float logArea = std::log(neighbourhood_.area());
    const float forwardNats = logArea - std::log(2 * kPi * forwardGaussian.covariance.scale()) - 1;
    const auto backwardNats = static_cast<float>(logArea + backwardFit.logLikelihood() / sizeOf(backwardFit.points()));
    return Relation{{pair.nodes, pair.fit.points(), pair.fit.mixture(), componentIndex, sizeOf(imageIndices)},
                    {.children = pair.nodes,
                     .fromChild = {toMidpoint({forwardGaussian}), toMidpoint(backwardFit.mixture())},
                     .toChild = {fromMidpoint(forwardGaussian, -0.5F), fromMidpoint(forwardGaussian, 0.5F)}},
                    sizeOf(imageIndices) * (forwardNats + backwardNats)};
}

std::vector<Relation> RelationSearch::selectRelations(const std::function<float(const Relation&)>& computeScore) const {
    const auto relationsByPair = workers_.map(pairCount(), [&](int p) {
        return mapIndices(sizeOf(pairs_[p].fit.mixture()), [&](int c) { return createRelation(pairs_[p], c); });
    });
    std::vector<Relation> candidates;
    for (const std::optional<Relation>& relation : relationsByPair | std::views::join) {
        if (relation) {
            candidates.push_back(*relation);
        }
    }
    const auto scores = workers_.map(sizeOf(candidates), [&](int i) { return computeScore(candidates[i]); });
    ReuseLimiter limiter{options_.maxParentCount};
    const auto isAccepted = [&](const Relation& relation) { return limiter.tryAddPair(relation.compound.children); };
    std::vector<Relation> relations = filterToVector(gatherByIndex(candidates, argsortDescending(scores)), isAccepted);
    truncate(relations, maxCount_);
    return relations;
}

} // namespace partscope
