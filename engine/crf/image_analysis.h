#pragma once

// Visualisation data for a detector and for its results on one image.

#include "engine/crf/explanation.h"
#include "engine/crf/snapshot.h"
#include "engine/features/image_perturbation.h"

namespace partscope {

/// An image and its descriptor inputs.
struct FeaturePreview {
    Image image;
    Size gridSize;
    /// Parallel to getDetectorDescriptors(); the caption is empty for a descriptor without a preview.
    std::vector<ChannelPreview> descriptors;
};

struct ExplainedDetection {
    Detection detection;

    StageScores stageScores;
    /// The log odds of each node before and after belief propagation. Empty if the class has no CRF.
    std::vector<float> unaryLogOdds;
    std::vector<float> marginalLogOdds;
    FeaturePreview window;
    /// The uncalibrated score.
    float margin = 0;
    /// The feature vector and the CRF inputs of this window.
    Matrix features;
    CrfInputs inputs;
};

struct DetectorAnalysis {
    /// All coordinates refer to an image of this size.
    Size imageSize;
    FeaturePreview imagePreview;
    /// In descending order of score: all confident detections, and up to 60 others.
    std::vector<ExplainedDetection> detections;
    /// Null unless the model uses pretrained descriptors.
    std::shared_ptr<const TokenMap> tokens;
    /// Per class, the maximum filter score over all scales of a window centred at each position. With token proposals,
    /// the foreground probability of each token, mapped to [-1, 1].
    std::vector<Matrix> scoreMaps;
    /// One per ground-truth object that is not difficult or crowd.
    std::vector<ObjectTrace> traces;
};

/// `model` may be partially trained, or have no filters.
DetectorAnalysis analyseImage(const DetectorModel& model, Image image, const Annotations& groundTruth = {});

struct AnalysedDetectorImage {
    /// The ablated snapshot that produced `analysis`.
    std::shared_ptr<const DetectorSnapshot> snapshot;
    std::shared_ptr<const DetectorAnalysis> analysis;
    /// The perturbed image, downscaled to kMaxDisplaySide.
    std::shared_ptr<const Image> displayImage;
    /// Empty if the perturbation moves the objects.
    Annotations groundTruth;
};

/// The inputs of analyseImage() other than `image`.
struct DetectorAnalysisRequest {
    std::shared_ptr<const DetectorSnapshot> snapshot;
    Annotations groundTruth;
    ImagePerturbation perturbation;
    Ablation ablation;
};

AnalysedDetectorImage analyseImage(const DetectorAnalysisRequest& request, Image image);

/// The filter's weight on each of the 8 unsigned gradient orientations, per cell.
FeatureMap computeOrientationWeights(const DetectorModel& model, const Filter& filter);
/// A linear summary of the node SVMs of one level: the sum of their landmarks, weighted by the duals and by w.
struct LevelWeights {
    /// Per cell of the finest level.
    FeatureMap orientations;
    /// Per descriptor, the squared norm of the weights.
    std::vector<float> descriptorEnergies;
    /// Per cell of the finest level, the squared norm of the weights of the block that contains it.
    Matrix blockEnergies;
};

LevelWeights computeLevelWeights(const DetectorModel& model, int classIndex, int level);

} // namespace partscope
