#pragma once

#include "engine/data/detection_dataset.h"

namespace partscope {

/// A proposal and another box with an IoU above this cover the same object.
inline constexpr double kProposalMatchIou = 0.5;

struct Proposal {
    Box box;
    float score = 0;
    /// In descending order of score.
    std::vector<std::string> classes;
};
using Proposals = std::vector<Proposal>;

/// The proposals that reach `threshold` and overlap no annotation in `objects` or `rejectedProposals`.
Proposals filterPendingProposals(Proposals proposals, const Annotations& objects, const Annotations& rejectedProposals,
                                 float threshold);

/// Omits each proposal whose IoU with an earlier remaining one exceeds `maxIou`.
Proposals removeDuplicates(const Proposals& proposals, double maxIou);

/// The total binary entropy of the proposal scores, in bits, for uncertainty sampling.
double computeEntropy(const Proposals& proposals);

/// The accuracy of the proposals on the images completed so far.
class ProposalStatistics {
public:
    /// A proposal is a true positive if it has an object's class and at least this IoU with it.
    static constexpr double kMinMatchIou = 0.7;

    struct Outcome {
        int objectCount = 0;
        int truePositiveCount = 0;
        int falsePositiveCount = 0;
    };

    /// `proposals` must come from a model that was not trained on this image.
    void addImage(const Proposals& proposals, float threshold, const Annotations& objects);
    const std::vector<Outcome>& outcomes() const { return outcomes_; }
    /// The threshold that minimises the labelling cost on the last 10 images.
    float suggestThreshold() const;

    static Outcome evaluateProposals(const Proposals& proposals, float threshold, const Annotations& objects);

private:
    std::vector<Outcome> outcomes_;
    std::vector<std::pair<Proposals, Annotations>> recentImages_;
};

} // namespace partscope
