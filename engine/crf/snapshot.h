#pragma once

// A partially or fully trained detector and its training history, for display.

#include "engine/core/progress.h"
#include "engine/crf/graph/crf_training.h"
#include "engine/crf/model.h"
#include "engine/eval/detector_evaluation.h"

namespace partscope {

struct HardNegative {
    std::string imageName;
    Detection detection;
    Image thumbnail;
};

struct MiningRound {
    int imageCount = 0;
    /// One per class.
    std::vector<int> negativeCounts;
    std::vector<float> objectives;
    /// A limited number per class, in descending order of score.
    std::vector<HardNegative> hardestNegatives;

    void addNegatives(const std::vector<int>& counts, std::vector<HardNegative> examples) {
        constexpr int kMaxPerClass = 18;
        std::ranges::transform(negativeCounts, counts, negativeCounts.begin(), std::plus());
        hardestNegatives.append_range(examples | std::views::as_rvalue);
        std::ranges::stable_sort(hardestNegatives, std::greater(), [](const auto& n) { return n.detection.score; });
        std::vector<int> keptCounts(counts.size());
        std::erase_if(hardestNegatives, [&](const auto& n) { return ++keptCounts[n.detection.label] > kMaxPerClass; });
    }
};

struct DetectorClassRecord {
    int boxCount = 0;
    /// The mean image of the CRF windows of the class's boxes.
    Image meanPositive;
    /// The first round fits the star.
    std::vector<TopologyRound> topology;
};

/// The evaluation on the held-out images at one training stage.
struct StageResult {
    std::string stage;
    DetectionResults results;
};

struct DetectorRecord {
    std::uint64_t seed = 0;
    int trainingImageCount = 0;
    /// One message per skipped box, with the cause.
    std::vector<std::string> invalidBoxWarnings;
    std::vector<DetectorClassRecord> classes;
    std::vector<std::shared_ptr<const MiningRound>> rounds;
    std::vector<std::shared_ptr<const StageResult>> results;
    /// ErrorAnalysis::computeFingerprint() of the images on which the user tuned the threshold; 0 if untuned.
    std::uint64_t tuningFingerprint = 0;
};

inline constexpr std::array kScoredNodeWeights{0.F, 0.25F, 0.5F, 0.75F, 1.F};

struct DetectorSnapshot : Snapshot {
    enum class Activity { None, Filters, Mining, Topology, Results };

    DetectorModel model;
    DetectorRecord record;
    Activity activity = Activity::None;
    /// The evaluation of a newly trained model on the held-out images; otherwise null. Not serialised.
    std::shared_ptr<const DetectorEvaluation> evaluation;
    /// With both families of descriptors: the cross-validated computeHeldOutScore() for each of kScoredNodeWeights. Not
    /// serialised.
    std::vector<double> heldOutScores;
};

} // namespace partscope
