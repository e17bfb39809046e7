#include "engine/hierarchy/classifier.h"

#include "engine/core/text.h"
#include "engine/data/image_batch.h"
#include "engine/hierarchy/activations.h"
#include "engine/hierarchy/texture.h"
#include "engine/numeric/statistics.h"

#include <map>

namespace partscope {

Classifier::Classifier(ClassifierModel model)
    : model_(std::move(model)),
      selectedFeatures_(gatherByIndex(listFeatures(model_.graphs), model_.decision.selectedIndices)),
      requestedNodes_(model_.graphs.size()) {
    for (const Feature& feature : selectedFeatures_) {
        if (feature.kind == Feature::Kind::Activation) {
            requestedNodes_[feature.node.graph].push_back(feature.node.node);
        }
    }
}

Classification Classifier::classify(const ImageFeatures& features) const {
    const Observation observation{features, model_.space, model_.options};
    auto [words, nearestWords] = computeWordActivations(model_.graphs, observation);
    Classification result{.nearestWords = std::move(nearestWords)};
    for (int g = 0; g < sizeOf(model_.graphs); ++g) {
        const ClassGraph& graph = *model_.graphs[g];
        appendActivations(result.activations, graph, words[g],
                          computeCompoundActivations(graph, observation, requestedNodes_[g]),
                          model_.options.svm.compoundFloor);
    }
    if (!model_.decision.textureMean.empty()) {
        result.activations.append_range(computeTexture(features, model_.space));
    }
    result.margins = model_.decision.computeMargins(result.activations, sizeOf(model_.graphs));
    result.probabilities = softmax(result.margins, model_.decision.inverseTemperature);
    result.label = argmax(result.probabilities);
    return result;
}

std::vector<Contribution> Classifier::contributions(const Classification& classification, int label) const {
    const LinearDecisionModel& decision = model_.decision;
    std::map<NodeId, float> marginByNode;
    for (int i = 0; i < sizeOf(selectedFeatures_); ++i) {
        marginByNode[selectedFeatures_[i].node] += decision.computeEffectiveWeight(i, label, sizeOf(model_.graphs)) *
                                                   decision.computeCentredFeature(classification.activations, i);
    }
    auto result = mapToVector(marginByNode, [](const auto& entry) { return Contribution{entry.first, entry.second}; });
    std::ranges::stable_sort(result, std::greater(), &Contribution::margin);
    return result;
}

ClassificationResults Classifier::evaluate(const ClassData& dataset, const ImageLoader& loadImage,
                                           const Workers& workers, Observer& observer) const {
    ClassificationResults results{.classes = model_.classes()};
    const auto isUnseen = [&](const std::string& name) { return findNameIndex(model_.classes(), name) < 0; };
    results.classes.append_range(filterToVector(dataset.classes, isUnseen));
    const auto labels =
        mapToVector(dataset.classes, [&](const auto& name) { return findNameIndex(results.classes, name); });
    int excludedCount = 0;
    const auto classifyImage = [&](const Image& pixels) {
        return model_.trainingImages.contains(pixels) ? std::vector<float>() : classify(pixels).probabilities;
    };
    const auto addResult = [&](const LabelledImage& image, std::vector<float> probabilities) {
        if (probabilities.empty()) {
            ++excludedCount;
        } else {
            probabilities.resize(results.classes.size());
            results.addImage(image.name, labels[image.label], probabilities);
        }
    };
    processImageFiles(dataset.heldOut, loadImage, workers, observer, "Evaluating", classifyImage, addResult);
    results.warnings = reportExcludedImages(dataset.root, excludedCount, results.imageCount());
    if (results.imageCount() == 0) {
        throw Error(dataset.root.string() + ": none of the images of the model's classes could be read");
    }
    return results;
}

} // namespace partscope
