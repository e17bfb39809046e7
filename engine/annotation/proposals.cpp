#include "engine/annotation/proposals.h"

#include "engine/core/sequences.h"

namespace partscope {

Proposals filterPendingProposals(Proposals proposals, const Annotations& objects, const Annotations& rejectedProposals,
                                 float threshold) {
    std::erase_if(proposals, [&](const Proposal& proposal) {
        const auto overlapsProposal = [&](const auto& object) { return computeIou(object.box, proposal.box) > 0.4; };
        const auto containsProposal = [&](const Annotation& object) {
            const bool isCompatible = object.isCrowd || object.label == proposal.classes.front();
            return isCompatible && computeIntersectionOverArea(proposal.box, object.box) > 0.85;
        };
        return proposal.score < threshold || std::ranges::any_of(objects, overlapsProposal) ||
               std::ranges::any_of(objects, containsProposal) ||
               std::ranges::any_of(rejectedProposals, overlapsProposal);
    });
    return proposals;
}

Proposals removeDuplicates(const Proposals& proposals, double maxIou) {
    Proposals uniqueProposals;
    std::ranges::copy_if(proposals, std::back_inserter(uniqueProposals), [&](const Proposal& proposal) {
        return std::ranges::none_of(
            uniqueProposals, [&](const Proposal& other) { return computeIou(other.box, proposal.box) > maxIou; });
    });
    return uniqueProposals;
}

double computeEntropy(const Proposals& proposals) {
    return sumOf(proposals, 0.0, [](const Proposal& proposal) {
        const double p = std::clamp<double>(proposal.score, 1e-6, 1 - 1e-6);
        return -(p * std::log2(p) + (1 - p) * std::log2(1 - p));
    });
}

ProposalStatistics::Outcome ProposalStatistics::evaluateProposals(const Proposals& proposals, float threshold,
                                                                  const Annotations& objects) {
    Outcome outcome{sizeOf(objects)};
    Annotations unmatchedObjects = objects;
    for (const Proposal& proposal : proposals) {
        const auto match = std::ranges::find_if(unmatchedObjects, [&](const Annotation& object) {
            return object.label == proposal.classes.front() && computeIou(object.box, proposal.box) >= kMinMatchIou;
        });
        if (proposal.score >= threshold && match != unmatchedObjects.end()) {
            unmatchedObjects.erase(match);
            ++outcome.truePositiveCount;
        } else if (proposal.score >= threshold) {
            ++outcome.falsePositiveCount;
        }
    }
    return outcome;
}

void ProposalStatistics::addImage(const Proposals& proposals, float threshold, const Annotations& objects) {
    outcomes_.push_back(evaluateProposals(proposals, threshold, objects));
    recentImages_.emplace(recentImages_.begin(), proposals, objects);
    truncate(recentImages_, 10);
}

float ProposalStatistics::suggestThreshold() const {
    // Rejecting a proposal costs less than drawing a box. With few samples, a penalty favours kDefaultThreshold.
    constexpr double kFalsePositiveCost = 0.5;
    constexpr float kDefaultThreshold = 0.3F;
    const auto computeUtility = [&](float threshold) {
        return sumOf(recentImages_, -8.0 * std::abs(threshold - kDefaultThreshold), [&](const auto& image) {
            const Outcome outcome = evaluateProposals(image.first, threshold, image.second);
            return outcome.truePositiveCount - kFalsePositiveCost * outcome.falsePositiveCount;
        });
    };
    const std::vector<float> thresholds = mapIndices(18, [](int step) { return 0.05F * (step + 1); });
    return thresholds[argmax(mapToVector(thresholds, computeUtility))];
}

} // namespace partscope
