#include "engine/io/classifier_file.h"

#include "engine/hierarchy/texture.h"
#include "engine/io/archive.h"
#include "engine/io/image_file.h"
#include "engine/io/model_container.h"
#include "engine/io/weights/installation.h"

namespace partscope {

// cereal finds these by argument-dependent lookup, so they cannot be in an unnamed namespace.

void serialize(auto& archive, Gaussian& gaussian) {
    archive(gaussian.weight, gaussian.mean, gaussian.covariance);
}

void serialize(auto& archive, Compound& compound) {
    archive(compound.level, compound.children, compound.fromChild, compound.toChild, compound.patchSize);
}

void serialize(auto& archive, ClassGraph& graph) {
    archive(graph.name, graph.wordCount, graph.compounds, graph.means, graph.variances, graph.offsets,
            graph.temperature);
}

void serialize(auto& archive, BinarySvm& svm) {
    archive(svm.positiveClass, svm.negativeClass, svm.bias);
}

void serialize(auto& archive, ClassifierModel& model) {
    const OptionTable table = model.options.createTable();
    if (getFormatVersion(archive) < 6) {
        // The values of later options with which earlier models were trained and applied.
        table.applyPreset("default", {"appearance.whiten=off", "graph.images=64", "graph.negatives=0",
                                      "patch.relative=off", "beliefs.pose=0", "beliefs.occlusion=0",
                                      "svm.select-compounds=on", "svm.compound-floor=-24", "svm.validate-texture=off"});
    }
    serializeOptions(archive, table);
    LinearDecisionModel& decision = model.decision;
    archive(model.space.extractorIndex, model.space.metric, model.space.projections, model.graphs);
    archive(decision.selectedIndices, decision.means, decision.binarySvms, decision.weights,
            decision.inverseTemperature);
    if (getFormatVersion(archive) >= 2) {
        archive(decision.thresholds, decision.textureMean, decision.textureWeights);
    } else {
        model.options.regions.uprightFraction = 0;
        model.options.svm.textureWeight = 0;
    }
    archive(model.trainingImages, model.weights);
}

template <class Archive>
void serialize(Archive& archive, PatchAtlas& atlas) {
    std::string jpeg = atlas.image.isEmpty() ? "" : encodeImage(atlas.image, "jpeg");
    archive(atlas.side, jpeg);
    if constexpr (Archive::is_loading::value) {
        atlas.image = decodeImage(jpeg);
        REQUIRE_TRUE(atlas.side > 0);
    }
}

void serialize(auto& archive, BicPoint& point) {
    archive(point.wordCount, point.bic);
}

void serialize(auto& archive, CodebookRecord& codebook) {
    archive(codebook.memberCounts, codebook.meanPatches, codebook.examples, codebook.bicCurve, codebook.distortions);
}

void serialize(auto& archive, CompoundRecord& compound) {
    RelationRecord& relation = compound.relation;
    archive(relation.children, relation.offsets, relation.mixture, relation.componentIndex, relation.support);
    archive(compound.sizes, compound.varianceMap, compound.meanPatch, compound.pixelVariance, compound.examples);
}

void serialize(auto& archive, ClassRecord& record) {
    archive(record.imageCount, record.codebook, record.compounds);
}

void serialize(auto& archive, LevelResult::FeatureScore& score) {
    archive(score.feature.node.graph, score.feature.node.node, score.feature.kind, score.level, score.trainingScore,
            score.heldOutScore, score.isSelected);
}

void serialize(auto& archive, LevelResult& result) {
    ClassificationResults& predictions = result.predictions;
    archive(result.level, result.isHeldOut, predictions.classes, predictions.imageNames, predictions.labels,
            predictions.probabilities, result.scores);
}

void serialize(auto& archive, TrainingRecord& record) {
    archive(record.seed, record.trainingImageCount, record.classes, record.results);
}

namespace {

void validateSpace(const AppearanceSpace& space, const ClassifierOptions& options, const WeightsReference& weights) {
    REQUIRE_EQUAL(space.extractorIndex, options.appearance.extractorIndex);
    REQUIRE_TRUE(space.metric == options.appearance.metric);
    const std::vector<ChannelGroup>& groups = space.extractor().channelGroups();
    REQUIRE_EQUAL(space.projections.size(), options.usesProjections() ? groups.size() : 0);
    for (const auto& [projection, group] : std::views::zip(space.projections, groups)) {
        const int channelCount = space.extractor().isPretrained() ? weights.tokenWidth : group.channelCount;
        REQUIRE_EQUAL(projection.axes.columns, channelCount);
        REQUIRE_TRUE(projection.axes.rows > 0);
    }
}

void validateGraph(const ClassGraph& graph, int dimensionCount) {
    REQUIRE_TRUE(graph.wordCount > 0);
    REQUIRE_EQUAL(graph.offsets.size(), graph.nodeCount());
    for (const Matrix* appearance : {&graph.means, &graph.variances}) {
        REQUIRE_EQUAL(appearance->rows, graph.nodeCount());
        REQUIRE_EQUAL(appearance->columns, dimensionCount);
    }
    for (int nodeIndex = graph.wordCount; nodeIndex < graph.nodeCount(); ++nodeIndex) {
        const Compound& compound = graph.getCompound(nodeIndex);
        REQUIRE_TRUE(compound.level >= graph.getLevel(nodeIndex - 1));
        for (const int i : {0, 1}) {
            REQUIRE_INDEX(compound.children[i], nodeIndex);
            REQUIRE_EQUAL(compound.level, graph.getLevel(compound.children[i]) + 1);
            REQUIRE_TRUE(!compound.fromChild[i].empty() && !compound.toChild[i].empty());
        }
    }
}

void validateClassifier(const ClassifierModel& model) {
    validateOptions(model.options);
    validateSpace(model.space, model.options, model.weights);
    const int classCount = sizeOf(model.graphs);
    REQUIRE_TRUE(classCount >= 2 && model.canClassify());
    for (const auto& graph : model.graphs) {
        REQUIRE_TRUE(graph != nullptr);
        validateGraph(*graph, model.space.dimensionCount());
    }

    const LinearDecisionModel& decision = model.decision;
    const int featureCount = sizeOf(listFeatures(model.graphs));
    std::ranges::for_each(decision.selectedIndices,
                          [&](int selectedIndex) { REQUIRE_INDEX(selectedIndex, featureCount); });
    REQUIRE_TRUE(decision.thresholds.empty() || decision.thresholds.size() == decision.selectedIndices.size());
    REQUIRE_EQUAL(decision.textureWeights.rows, decision.textureMean.empty() ? 0 : decision.binarySvms.size());
    if (!decision.textureMean.empty()) {
        const int textureSize = model.options.usesPretrained() ? model.weights.tokenWidth
                                                               : computeTextureSize(model.space.dimensionCount());
        REQUIRE_EQUAL(decision.textureMean.size(), textureSize);
        REQUIRE_EQUAL(decision.textureWeights.columns, decision.textureMean.size());
    }
    REQUIRE_EQUAL(decision.means.size(), decision.selectedIndices.size());
    REQUIRE_EQUAL(decision.weights.rows, decision.binarySvms.size());
    REQUIRE_EQUAL(decision.weights.columns, decision.selectedIndices.size());
    for (const BinarySvm& svm : decision.binarySvms) {
        REQUIRE_INDEX(svm.positiveClass, classCount);
        REQUIRE_RANGE(svm.negativeClass, BinarySvm::kRest, classCount - 1);
    }
}

ClassifierModel parseClassifier(std::string bytes, std::uint32_t version, const std::filesystem::path& path) {
    auto model = fromBytes<ClassifierModel>(std::move(bytes), version, path, validateClassifier);
    if (model.options.usesPretrained()) {
        model.space.pretrainedExtractor = openModelExtractor(path, model.weights, model.options.pretrained.tokenCount);
    }
    return model;
}

void validateClassRecord(const ClassRecord& record, const ClassGraph& graph) {
    REQUIRE_TRUE(record.codebook != nullptr);
    REQUIRE_EQUAL(record.codebook->memberCounts.size(), graph.wordCount);
    REQUIRE_EQUAL(record.codebook->meanPatches.size(), graph.wordCount);
    REQUIRE_EQUAL(record.compounds.size(), graph.compounds.size());
    for (const auto& [compound, graphCompound] : std::views::zip(record.compounds, graph.compounds)) {
        REQUIRE_TRUE(compound && compound->relation.children == graphCompound.children);
        REQUIRE_INDEX(compound->relation.componentIndex, compound->relation.mixture.size());
        REQUIRE_TRUE(!compound->sizes.empty() && !compound->pixelVariance.values.empty());
        REQUIRE_EQUAL(compound->varianceMap.rows, compound->sizes.size());
        REQUIRE_EQUAL(compound->varianceMap.columns, compound->sizes.size());
    }
}

void validateRecord(const TrainingRecord& record, const ClassifierModel& model) {
    const int classCount = sizeOf(model.graphs);
    REQUIRE_EQUAL(record.classes.size(), classCount);
    for (int c = 0; c < classCount; ++c) {
        validateClassRecord(record.classes[c], *model.graphs[c]);
    }
    for (const auto& result : record.results) {
        REQUIRE_TRUE(result && result->predictions.classes == model.classes());
        const ClassificationResults& predictions = result->predictions;
        REQUIRE_EQUAL(predictions.imageNames.size(), predictions.labels.size());
        REQUIRE_EQUAL(predictions.probabilities.rows, predictions.imageCount());
        REQUIRE_EQUAL(predictions.probabilities.columns, classCount);
        std::ranges::for_each(predictions.labels, [&](int label) { REQUIRE_INDEX(label, classCount); });
        for (const LevelResult::FeatureScore& score : result->scores) {
            const NodeId id = score.feature.node;
            REQUIRE_TRUE(id.graph >= 0 && id.node >= 0 && model.contains(id));
            REQUIRE_EQUAL(score.level, model.getGraph(id).getLevel(id.node));
        }
    }
}

} // namespace

void saveClassifier(const std::filesystem::path& path, const ClassifierSnapshot& snapshot) {
    writeModelContainer(path, {ModelKind::Classifier, toBytes(snapshot.model), toBytes(snapshot.record)});
}

ClassifierModel loadClassifierModel(const std::filesystem::path& path) {
    ModelContainer container = readModelContainer(path, ModelKind::Classifier);
    return parseClassifier(std::move(container.model), container.version, path);
}

std::shared_ptr<const ClassifierSnapshot> loadClassifier(const std::filesystem::path& path) {
    auto [kind, model, record, version] = readModelContainer(path, ModelKind::Classifier);
    auto snapshot = std::make_shared<ClassifierSnapshot>();
    snapshot->model = parseClassifier(std::move(model), version, path);
    const auto validate = [&](const TrainingRecord& value) { validateRecord(value, snapshot->model); };
    snapshot->record = fromBytes<TrainingRecord>(std::move(record), version, path, validate);
    return snapshot;
}

} // namespace partscope
