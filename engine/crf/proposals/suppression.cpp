#include "engine/crf/proposals/suppression.h"

#include "engine/crf/proposals/box_index.h"
#include "engine/crf/proposals/box_mean.h"

namespace partscope {
namespace {

constexpr double kSameObjectIou = 0.6;
constexpr double kVoteInverseTemperature = 3;
constexpr float kContainmentPenalty = 0.75F;

Box computeVotedBox(const ScoredCandidate& reference, const std::vector<ScoredCandidate>& neighbours) {
    BoxMean mean;
    for (const ScoredCandidate& neighbour : neighbours) {
        if (neighbour.classIndex == reference.classIndex && computeIou(reference.box, neighbour.box) > kSameObjectIou) {
            mean.addBox(neighbour.box, std::exp(kVoteInverseTemperature * (neighbour.margin - reference.margin)));
        }
    }
    return mean.getBox();
}

} // namespace

std::vector<ScoredCandidate> applyNms(std::vector<ScoredCandidate> candidates, const DetectorOptions& options) {
    std::ranges::stable_sort(candidates, std::greater(), &ScoredCandidate::margin);
    BoxIndex candidateIndex(selectIndexCellSize(candidates));
    BoxIndex resultIndex = candidateIndex;
    for (const ScoredCandidate& candidate : candidates) {
        candidateIndex.insertBox(candidate.box);
    }
    // A token proposal often spans a group of objects, which must not remove its members from the ranking.
    const bool isSoft = options.usesTokenProposals();
    const bool shouldVote = options.usesRegression();
    std::vector<ScoredCandidate> result;
    for (ScoredCandidate candidate : candidates) {
        Box& box = candidate.box;
        const auto isSuppressedBy = [&](const ScoredCandidate& other) {
            return other.classIndex == candidate.classIndex &&
                   (computeIou(other.box, box) > options.postprocessing.nmsIou ||
                    (!isSoft && computeContainment(box, other.box) > options.postprocessing.nmsContainment));
        };
        const std::vector<ScoredCandidate> winners = gatherByIndex(result, resultIndex.findNeighbours(box));
        if (std::ranges::none_of(winners, isSuppressedBy)) {
            const auto computeOwnContainment = [&](const ScoredCandidate& other) {
                return other.classIndex == candidate.classIndex ? computeContainment(box, other.box) : 0;
            };
            const double containment =
                isSoft && !winners.empty() ? std::ranges::max(mapToVector(winners, computeOwnContainment)) : 0;
            if (shouldVote) {
                box = computeVotedBox(candidate, gatherByIndex(candidates, candidateIndex.findNeighbours(box)));
            }
            candidate.isRunnerUp = std::ranges::any_of(winners, [&](const ScoredCandidate& other) {
                return !other.isRunnerUp && computeIou(other.box, box) > kSameObjectIou;
            });
            candidate.margin -= kContainmentPenalty * static_cast<float>(containment * containment);
            resultIndex.insertBox(box);
            result.push_back(candidate);
        }
    }
    std::ranges::stable_sort(result, std::greater(), &ScoredCandidate::margin);
    return result;
}

} // namespace partscope
