#pragma once

#include "engine/data/classification_dataset.h"
#include "engine/eval/classification_results.h"
#include "engine/hierarchy/model.h"

namespace partscope {

class Observer;

struct Classification {
    int label = 0;
    /// One for each class.
    std::vector<float> probabilities;
    std::vector<float> margins;
    /// The vector Z. Compounds that no selected feature depends on are not computed.
    std::vector<float> activations;
    /// For each region, its nearest word.
    std::vector<NodeId> nearestWords;
};

struct Contribution {
    NodeId node;
    float margin = 0;
};

/// Runs inference with a trained model. Thread-safe.
class Classifier {
public:
    explicit Classifier(ClassifierModel model);

    const ClassifierModel& model() const { return model_; }
    Classification classify(const Image& image) const { return classify({image, model_.options, model_.space}); }
    Classification classify(const ImageFeatures& features) const;
    /// The contribution of each node to the margin of `label`, in descending order. explainPrediction() also has the
    /// terms that belong to no node: the bias and the texture.
    std::vector<Contribution> contributions(const Classification& classification, int label) const;

    /// Classifies the held-out images of `dataset` that the model was not trained on. Classes are matched by name, and
    /// those that the model lacks follow its own. Reports and skips unreadable images, and throws Error if no image
    /// remains.
    ClassificationResults evaluate(const ClassData& dataset, const ImageLoader& loadImage, const Workers& workers,
                                   Observer& observer) const;

private:
    ClassifierModel model_;
    std::vector<Feature> selectedFeatures_;
    /// For each graph, the nodes whose activation is selected.
    std::vector<std::vector<int>> requestedNodes_;
};

} // namespace partscope
