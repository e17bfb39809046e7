#include "engine/hierarchy/image_analysis.h"

#include "engine/core/text.h"
#include "engine/hierarchy/image_evidence.h"

namespace partscope {

ClassifierAnalysis analyseImage(const ClassifierModel& model, const Image& image, int graphIndex, int trueLabel) {
    if (model.graphs.empty()) {
        const ImagePyramid pyramid = createWorkingPyramid(image, model.options.appearance.pixelCount);
        return {pyramid.image(), findImageRegions(pyramid, model.options)};
    }
    const ImageFeatures features(image, model.options, model.space);
    ClassifierAnalysis analysis{features.source.pyramid().image(), features.regions, std::max(graphIndex, 0)};
    if (const auto& extractor = model.space.pretrainedExtractor) {
        analysis.tokens = std::make_shared<TokenMap>(extractor->getTokens(features.source));
    }
    const Observation observation{features, model.space, model.options};
    if (model.canClassify()) {
        const Classifier classifier(model);
        const Classification prediction = classifier.classify(features);
        analysis.graphIndex = graphIndex < 0 ? prediction.label : graphIndex;
        analysis.contributions = classifier.contributions(prediction, prediction.label);
        analysis.classification = prediction;
        const std::vector<int> rankedLabels = argsortDescending(prediction.probabilities);
        const int otherLabel = trueLabel < 0 || trueLabel == prediction.label ? rankedLabels[1] : trueLabel;
        analysis.explanations = explainPrediction(classifier, observation, prediction, {prediction.label, otherLabel});
    }
    const ClassGraph& graph = *model.graphs.at(analysis.graphIndex);

    const ImageEvidence evidence(observation, graph);
    analysis.upwardBeliefs = propagateUp(graph, evidence, model.options.beliefs, makeIndices(graph.nodeCount()));
    analysis.marginals = propagateDown(graph, evidence, model.options.beliefs, analysis.upwardBeliefs);
    const std::vector compounds(std::from_range, std::views::iota(graph.wordCount, graph.nodeCount()));
    std::vector<Kde> proposals;
    for (const Compound& compound : graph.compounds) {
        proposals.push_back({proposeCompound(compound, analysis.upwardBeliefs, model.options.beliefs).kernels});
        for (Kernel& kernel : proposals.back().kernels) {
            kernel.logHeight = 0;
        }
    }
    if (!compounds.empty()) {
        evidence.applyPotentials(compounds, proposals);
    }
    analysis.potentials.resize(graph.wordCount);
    analysis.potentials.append_range(proposals | std::views::as_rvalue);
    return analysis;
}

AnalysedClassifierImage analyseImage(const ClassifierAnalysisRequest& request, Image image) {
    const ClassifierModel model = ablateModel(request.snapshot->model, request.ablatedNodes);
    image = request.perturbation.applyToImage(std::move(image));
    const int trueLabel = findNameIndex(model.classes(), request.trueClass);
    return {request.snapshot,
            std::make_shared<ClassifierAnalysis>(analyseImage(model, image, request.graphIndex, trueLabel)),
            std::make_shared<Image>(downscaleToFit(std::move(image), kMaxDisplaySide))};
}

} // namespace partscope
