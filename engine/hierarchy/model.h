#pragma once

#include "engine/data/image_hashes.h"
#include "engine/hierarchy/appearance.h"
#include "engine/hierarchy/class_graph.h"

#include <memory>

namespace partscope {

using Graphs = std::vector<std::shared_ptr<const ClassGraph>>;

/// One element of the vector Z of eq. 8.
struct Feature {
    enum class Kind {
        /// The log of the peak of the node's belief.
        Activation,
        /// The square root of the fraction of the image's regions whose nearest word is this one.
        Frequency,
    };

    NodeId node;
    Kind kind = Kind::Activation;
};

/// The elements of Z in order: for each graph, the activation of every node, then the frequency of every word.
std::vector<Feature> listFeatures(const Graphs& graphs);

/// Linear SVMs over the selected features.
struct LinearDecisionModel {
    /// Indices into Z.
    std::vector<int> selectedIndices;
    /// For a bag of features, the binarisation threshold of each selected count; otherwise empty.
    std::vector<float> thresholds;
    /// Each selected feature's mean on the training images.
    std::vector<float> means;
    std::vector<BinarySvm> binarySvms;
    /// One row per binary SVM, one column per selected feature.
    Matrix weights;
    /// Probabilities are softmax(inverseTemperature * margins).
    float inverseTemperature = 1;
    /// The mean and weights of the texture feature, which follows the graphs' features in Z; empty if it is disabled.
    std::vector<float> textureMean;
    Matrix textureWeights;

    /// The value of a selected feature of `z`, minus its training mean.
    float computeCentredFeature(std::span<const float> z, int selectedIndex) const;
    std::vector<float> computeMargins(std::span<const float> z, int classCount) const;
    /// The derivative of the margin of `label` with respect to a selected feature. For one-vs-rest, the margin is
    /// exactly a bias plus these weights times the centred features; for one-vs-one, only while no decision value is
    /// clamped.
    float computeEffectiveWeight(int selectedIndex, int label, int classCount) const;
    std::vector<float> computeTextureWeights(int label, int classCount) const;
};

/// The parameters needed for inference.
struct ClassifierModel {
    ClassifierOptions options;
    AppearanceSpace space;
    /// One for each class.
    Graphs graphs;
    LinearDecisionModel decision;
    TrainingImageHashes trainingImages;
    /// Set if options.usesPretrained().
    WeightsReference weights;

    std::vector<std::string> classes() const { return mapToVector(graphs, &ClassGraph::name); }
    const ClassGraph& getGraph(NodeId id) const { return *graphs[id.graph]; }
    bool contains(NodeId id) const { return id.graph < sizeOf(graphs) && id.node < getGraph(id).nodeCount(); }
    /// False until the SVM has been trained.
    bool canClassify() const { return !decision.binarySvms.empty(); }
};

} // namespace partscope
