#pragma once

#include "engine/features/image_perturbation.h"
#include "engine/hierarchy/explanation.h"
#include "engine/hierarchy/snapshot.h"
#include "engine/numeric/kde.h"

#include <optional>

namespace partscope {

/// The intermediate results of a fully or partly trained model on one image, which the views draw as overlays.
struct ClassifierAnalysis {
    /// Resized to the working size; all positions are in its coordinates.
    Image image;
    std::vector<AffineFrame> regions;

    /// The graph of the beliefs; -1 if the model has no graph yet.
    int graphIndex = -1;
    std::vector<Kde> upwardBeliefs;
    std::vector<Kde> marginals;

    /// Empty unless model.canClassify().
    std::optional<Classification> classification;
    /// For the predicted class, in descending order.
    std::vector<Contribution> contributions;
    /// For the predicted class, then the true class; the second-ranked class if the true one is predicted or unknown.
    std::vector<Explanation> explanations;
    /// For each compound, its observation potential at the poses that its children propose.
    std::vector<Kde> potentials;
    /// Null unless the model uses pretrained descriptors.
    std::shared_ptr<const TokenMap> tokens;
};

/// `graphIndex` = -1 selects the predicted class.
ClassifierAnalysis analyseImage(const ClassifierModel& model, const Image& image, int graphIndex, int trueLabel = -1);

struct AnalysedClassifierImage {
    /// The snapshot that produced `analysis`.
    std::shared_ptr<const ClassifierSnapshot> snapshot;
    std::shared_ptr<const ClassifierAnalysis> analysis;
    /// The perturbed image, downscaled to kMaxDisplaySide.
    std::shared_ptr<const Image> displayImage;
};

/// Everything besides the pixels that determines what the views show for one image.
struct ClassifierAnalysisRequest {
    std::shared_ptr<const ClassifierSnapshot> snapshot;
    int graphIndex = -1;
    /// Empty if the image is unlabelled.
    std::string trueClass;
    ImagePerturbation perturbation;
    std::set<NodeId> ablatedNodes;
};

AnalysedClassifierImage analyseImage(const ClassifierAnalysisRequest& request, Image image);

} // namespace partscope
