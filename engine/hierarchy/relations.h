#pragma once

// Algorithm 1, lines 7 to 11, and section 3.1: fits a Gaussian mixture to the offsets of each correlated pair, and
// selects the best components.

#include "engine/hierarchy/cooccurrence.h"
#include "engine/hierarchy/snapshot.h"

namespace partscope {

/// One component of a pair's mixture: a candidate compound.
struct Relation {
    RelationRecord record;
    /// The children and conditionals are set; `level` and `patchSize` are not.
    Compound compound;
    /// The support times the information, in nats, that each child gives about the position of the other.
    float information = 0;
};

class RelationSearch {
public:
    /// Initialises EM on up to 4 * `maxCount` of the most correlated pairs.
    RelationSearch(const InstancesByImage& instances, const InstancesByImage& negativeInstances, int nodeCount,
                   int maxCount, const ClassifierOptions::Graph& options, const Workers& workers);

    int pairCount() const { return sizeOf(pairs_); }
    /// Runs one EM iteration on every pair. Returns true if any mixture has not converged.
    bool iterate();
    /// The current fit of the most correlated pair. Requires pairCount() > 0.
    RelationRecord getTopPair() const { return {pairs_[0].nodes, pairs_[0].fit.points(), pairs_[0].fit.mixture()}; }
    /// Up to `maxCount` relations by descending score, with at most options.maxParentCount uses of each child.
    /// `computeScore` is called concurrently.
    std::vector<Relation> selectRelations(const std::function<float(const Relation&)>& computeScore) const;

private:
    struct Pair {
        std::array<int, 2> nodes{};
        std::vector<Cooccurrence> cooccurrences;
        MixtureFit fit;
    };

    std::optional<Relation> createRelation(const Pair& pair, int componentIndex) const;

    ClassifierOptions::Graph options_;
    Neighbourhood neighbourhood_;
    int maxCount_;
    int minSupport_;
    const Workers& workers_;
    std::vector<Pair> pairs_;
};

} // namespace partscope
