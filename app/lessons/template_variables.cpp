#include "app/lessons/template_variables.h"

#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"
#include "widgets/views/detector/view_model.h"
#include "widgets/views/waterfall.h"

namespace partscope {
namespace {

TemplateVariables createEmptyVariables(const QString& names) {
    TemplateVariables variables;
    for (const QString& name : names.split(", ")) {
        variables[name] = QString();
    }
    return variables;
}

void addCodebookVariables(TemplateVariables& variables, const ClassifierViewModel& viewModel) {
    const CodebookRecord& codebook = *viewModel.snapshot().record.classes[viewModel.selectedNode().graph].codebook;
    variables["words"] = QString::number(viewModel.graph().wordCount);
    variables["clustered"] = QString::number(std::reduce(codebook.memberCounts.begin(), codebook.memberCounts.end()));
    if (viewModel.graph().isWord(viewModel.selectedNode().node)) {
        variables["members"] = QString::number(codebook.memberCounts[viewModel.selectedNode().node]);
    }
    if (!codebook.distortions.empty()) {
        variables["first distortion"] = formatNumber(codebook.distortions.front(), 3);
        variables["distortion"] = formatNumber(codebook.distortions.back(), 3);
    }
    if (const auto bicPoint = std::ranges::find(codebook.bicCurve, viewModel.graph().wordCount, &BicPoint::wordCount);
        bicPoint != codebook.bicCurve.end()) {
        variables["bic"] = formatNumber(bicPoint->bic, 0);
    }
}

void addCompoundVariables(TemplateVariables& variables, const ClassifierViewModel& viewModel, NodeId nodeId) {
    const ClassGraph& graph = viewModel.graph();
    const Compound& compound = graph.getCompound(nodeId.node);
    const CompoundRecord& record = viewModel.snapshot().getCompoundRecord(nodeId);
    const Gaussian& component = record.relation.mixture[record.relation.componentIndex];
    variables.insert(
        {{"compound", formatNodeName(graph, nodeId.node)},
         {"first child", formatNodeName(graph, compound.children[0])},
         {"second child", formatNodeName(graph, compound.children[1])},
         {"offsets", QString::number(sizeOf(record.relation.offsets))},
         {"components", QString::number(sizeOf(record.relation.mixture))},
         {"support", QString::number(record.relation.support)},
         {"weight", formatNumber(component.weight, 2)},
         {"mean", "(" + formatSigned(component.mean.x) + ", " + formatSigned(component.mean.y) + ")"},
         {"standard deviation", formatNumber(std::sqrt((component.covariance.xx + component.covariance.yy) / 2), 2)},
         {"sx", formatNumber(compound.patchSize.x, 1)},
         {"sy", formatNumber(compound.patchSize.y, 1)},
         {"sizes", QString::number(sizeOf(record.varianceMap.values))},
         {"minimum variance", formatNumber(std::ranges::min(record.varianceMap.values), 3)},
         {"maximum variance", formatNumber(std::ranges::max(record.varianceMap.values), 3)}});
    const auto& analysis = viewModel.selectedImage().analysis;
    if (analysis && analysis->graphIndex == nodeId.graph && nodeId.node < sizeOf(analysis->upwardBeliefs)) {
        const std::vector<Kde>& beliefs = analysis->upwardBeliefs;
        const auto& options = viewModel.snapshot().model.options.beliefs;
        const float product = findPeak(proposeCompound(compound, beliefs, options)).logDensity;
        const float belief = findPeak(beliefs[nodeId.node]).logDensity;
        variables.insert({{"first peak", formatSigned(findPeak(beliefs[compound.children[0]]).logDensity)},
                          {"second peak", formatSigned(findPeak(beliefs[compound.children[1]]).logDensity)},
                          {"product", formatSigned(product)},
                          {"observation", formatSigned(belief - product)},
                          {"activation", formatSigned(belief)}});
    }
}

void addMarginVariables(TemplateVariables& variables, const Explanation& explanation) {
    const auto sumTerms = [&](const auto& predicate) {
        return sumOf(explanation.terms | std::views::filter(predicate), 0.F,
                     [](const MarginTerm& term) { return term.evidence.computeTotal(); });
    };
    const auto isTexture = [](const MarginTerm& term) {
        return term.kind == MarginTerm::Kind::Texture || term.kind == MarginTerm::Kind::ClassToken;
    };
    const float bias = explanation.terms.front().evidence.computeTotal();
    variables.insert({{"margin", formatSigned(explanation.margin)},
                      {"bias", formatSigned(bias)},
                      {"node sum", formatSigned(explanation.margin - bias)},
                      {"word term", formatSigned(sumTerms([](const MarginTerm& term) { return term.level == 1; }))},
                      {"compound term", formatSigned(sumTerms([](const MarginTerm& term) { return term.level > 1; }))},
                      {"texture term", formatSigned(sumTerms(isTexture))}});
}

void addDetectionVariables(TemplateVariables& variables, const DetectorModel& model,
                           const ExplainedDetection& detection) {
    const auto terms = computeScoreTerms(model, detection.detection.label, detection.stageScores.filterScore,
                                         detection.features, Attribution::ByEdge);
    const bool hasCrf = terms.size() > 1;
    const float filterTerm = terms[0].margin;
    const float globalTerm = hasCrf ? terms[1].margin : 0;
    variables.insert({{"filter score", formatSigned(detection.stageScores.filterScore)},
                      {"margin", formatSigned(detection.margin)},
                      {"score", formatPercent(detection.detection.score, 1)},
                      {"filter term", formatSigned(filterTerm)},
                      {"global term", formatSigned(globalTerm)},
                      {"crf term", formatSigned(detection.margin - filterTerm - globalTerm)}});
    if (hasCrf) {
        variables.insert({{"unary log odds", formatSigned(detection.unaryLogOdds.back())},
                          {"marginal log odds", formatSigned(detection.marginalLogOdds.back())}});
    }
}

TemplateVariables computeModelVariables(const ClassifierViewModel& viewModel) {
    TemplateVariables variables = createEmptyVariables(
        "class, node, levels, nodes, regions, words, clustered, members, first distortion, distortion, bic, compound, "
        "first child, second child, offsets, components, support, weight, mean, standard deviation, sx, sy, sizes, "
        "minimum variance, maximum variance, outlier, first peak, second peak, product, observation, activation, "
        "prediction, margin, bias, node sum, word term, compound term, texture term, accuracy, word accuracy");
    if (!viewModel.hasGraphs()) {
        return variables;
    }
    const ClassifierSnapshot& snapshot = viewModel.snapshot();
    variables.insert({{"class", viewModel.className()},
                      {"node", formatNodeName(viewModel.graph(), viewModel.selectedNode().node)},
                      {"levels", QString::number(viewModel.graph().levelCount())},
                      {"nodes", QString::number(viewModel.graph().nodeCount())},
                      {"outlier", formatNumber(snapshot.model.options.beliefs.outlierWeight, 3)}});
    addCodebookVariables(variables, viewModel);
    if (const std::optional<NodeId> compound = viewModel.findCompound()) {
        addCompoundVariables(variables, viewModel, *compound);
    }
    if (!snapshot.record.results.empty()) {
        const auto formatAccuracy = [](const LevelResult& result) {
            return formatPercent(result.predictions.computeAccuracy() / 100, 1);
        };
        variables["accuracy"] = formatAccuracy(*snapshot.record.results.back());
        if (const LevelResult& firstResult = *snapshot.record.results.front(); firstResult.level == 1) {
            variables["word accuracy"] = formatAccuracy(firstResult);
        }
    }
    if (const auto& imageAnalysis = viewModel.selectedImage().analysis) {
        variables["regions"] = QString::number(sizeOf(imageAnalysis->regions));
        if (!imageAnalysis->explanations.empty()) {
            const Explanation& explanation = imageAnalysis->explanations.front();
            variables["prediction"] = viewModel.selectedImage().getClassName(explanation.label);
            addMarginVariables(variables, explanation);
        }
    }
    return variables;
}

TemplateVariables computeModelVariables(const DetectorViewModel& viewModel) {
    TemplateVariables variables =
        createEmptyVariables("class, boxes, negatives, cells, blocks, nodes, edges, filter score, filter term, global "
                             "term, crf term, unary log odds, marginal log odds, margin, score, threshold, true "
                             "positives, false negatives, false positives, precision, recall, f-score, ap, map");
    if (!viewModel.canDetect()) {
        return variables;
    }
    const DetectorModel& model = viewModel.snapshot().model;
    const DetectorRecord& record = viewModel.snapshot().record;
    const int classIndex = viewModel.selectedClass();
    variables.insert({{"class", viewModel.className()},
                      {"boxes", QString::number(record.classes[classIndex].boxCount)},
                      {"threshold", formatNumber(viewModel.threshold(), 2)}});
    if (!record.rounds.empty() && classIndex < sizeOf(record.rounds.back()->negativeCounts)) {
        variables["negatives"] = QString::number(record.rounds.back()->negativeCounts[classIndex]);
    }
    if (model.hasCrf(classIndex)) {
        const BlockLayout layout = model.layout();
        variables.insert({{"cells", QString("%1 × %2").arg(layout.gridSize.width).arg(layout.gridSize.height)},
                          {"blocks", QString::number(sizeOf(layout.blocks))},
                          {"nodes", QString::number(sizeOf(model.rescorer->nodes))},
                          {"edges", QString::number(sizeOf(model.rescorer->crfs[classIndex].edges))}});
    }
    if (const ExplainedDetection* detection = viewModel.selectedDetection()) {
        // While training, the image may have been analysed with an earlier model.
        addDetectionVariables(variables, viewModel.selectedImage().snapshot->model, *detection);
    }
    if (const ErrorAnalysis* analysis = viewModel.errorAnalysis()) {
        const OutcomeCounts counts = countOutcomes(analysis->listOutcomes(viewModel.threshold(), -1));
        variables.insert({{"true positives", QString::number(counts.truePositiveCount)},
                          {"false negatives", QString::number(counts.falseNegativeCount)},
                          {"false positives", QString::number(counts.falsePositiveCount)},
                          {"precision", formatPercent(counts.precision(), 1)},
                          {"recall", formatPercent(counts.recall(), 1)},
                          {"f-score", formatPercent(counts.f1(), 1)}});
    }
    if (!record.results.empty() && classIndex < sizeOf(record.results.back()->results.classes)) {
        const DetectionResults& results = record.results.back()->results;
        variables.insert({{"ap", formatPercent(results.classes[classIndex].averagePrecision.value_or(0) / 100, 1)},
                          {"map", formatPercent(results.meanAveragePrecision / 100, 1)}});
    }
    return variables;
}

} // namespace

TemplateVariables computeTemplateVariables(const ViewModel& viewModel) {
    const auto* classifier = dynamic_cast<const ClassifierViewModel*>(&viewModel);
    return classifier ? computeModelVariables(*classifier)
                      : computeModelVariables(dynamic_cast<const DetectorViewModel&>(viewModel));
}

} // namespace partscope
