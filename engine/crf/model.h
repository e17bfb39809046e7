#pragma once

#include "engine/crf/graph/rescorer.h"
#include "engine/crf/proposals/filter.h"
#include "engine/crf/proposals/suppression.h"
#include "engine/crf/token_proposals/token_proposer.h"
#include "engine/data/image_hashes.h"
#include "engine/features/pretrained/pretrained_extractor.h"
#include "engine/numeric/statistics.h"

#include <memory>

namespace partscope {

/// The scores of one box for one class from the two stages of the cascade.
struct StageScores {
    float filterScore = 0;
    /// The CRF's log odds for the window.
    float logOdds = 0;
};

/// Platt scaling: maps a margin to the probability that a detection is a true positive.
struct Calibration {
    float slope = 4;
    float intercept = 0.5F;
    /// The minimum probability of a confident detection.
    float threshold = 0.5F;

    float toProbability(float margin) const { return computeSigmoid(slope * margin + intercept); }
};

/// All parameters required for inference.
struct DetectorModel {
    DetectorOptions options;
    std::vector<std::string> classes;
    Projection cellProjection;
    std::vector<Filter> filters;
    /// Replaces the filters if options.usesTokenProposals().
    std::shared_ptr<const TokenProposer> tokenProposer;
    /// Both are set if options.usesPretrained().
    WeightsReference weights;
    std::shared_ptr<const PretrainedExtractor> pretrainedExtractor;
    /// The `sharedLimit` of selectCandidates(). Positive only in converted models, whose CRFs were trained on such
    /// candidates.
    int sharedCandidateLimit = 0;
    /// Null until trained, which requires at least one fully labelled image.
    std::shared_ptr<const Rescorer> rescorer;
    Calibration calibration;
    TrainingImageHashes trainingImages;

    /// False until the first stage has been trained.
    bool canDetect() const { return tokenProposer || !filters.empty(); }
    bool canDetectClass(int classIndex) const {
        return tokenProposer ? classIndex >= 0 && classIndex < sizeOf(tokenProposer->classes) &&
                                   !tokenProposer->classes[classIndex].partModels.empty()
                             : std::ranges::contains(filters, classIndex, &Filter::classIndex);
    }
    Detection toDetection(const ScoredCandidate& candidate) const {
        return {candidate.classIndex, calibration.toProbability(candidate.margin), candidate.box, candidate.isRunnerUp};
    }
    bool isConfident(const ScoredCandidate& candidate) const {
        return !candidate.isRunnerUp && calibration.toProbability(candidate.margin) >= calibration.threshold;
    }
    BlockLayout layout() const { return rescorer->featureSpace.createLayout(options); }
    bool hasCrf(int classIndex) const {
        return rescorer && classIndex < sizeOf(rescorer->crfs) && !rescorer->crfs[classIndex].w.empty();
    }

    /// The weighted sum of `scores`: 0 is the decision boundary and 1 is a confident positive. Requires a rescorer.
    float computeMargin(const StageScores& scores) const {
        return options.postprocessing.filterWeight * scores.filterScore + rescorer->marginPerLogOdds * scores.logOdds;
    }
};

} // namespace partscope
