#include "engine/io/detector_file.h"

#include "engine/io/detector_archive.h"
#include "engine/io/detector_migration.h"
#include "engine/io/limits.h"
#include "engine/io/model_container.h"
#include "engine/io/weights/installation.h"

#include <cereal/types/optional.hpp>

namespace partscope {

// cereal finds these by argument-dependent lookup, so they cannot be in an unnamed namespace.

void serialize(auto& archive, CrfModel& crf) {
    archive(crf.w, crf.edges);
}

void serialize(auto& archive, CrfNode& node) {
    auto& [x0, y0, x1, y1] = node.bounds;
    archive(node.level, x0, y0, x1, y1);
    REQUIRE_RANGE(node.level, 0, BlockLayout::kSurroundLevel);
    REQUIRE_TRUE(x0 >= -1 && y0 >= -1 && x1 <= 2 && y1 <= 2 && !node.bounds.isEmpty());
}

void serialize(auto& archive, ColumnRange& range) {
    archive(range.offset, range.length);
}

void save(auto& archive, const NodeSubspace& subspace) {
    archive(subspace.ranges(), subspace.projection(), subspace.scale());
}

void load(auto& archive, NodeSubspace& subspace) {
    std::vector<ColumnRange> ranges;
    Projection projection;
    float scale = 1;
    archive(ranges, projection, scale);
    subspace = NodeSubspace(std::move(ranges), std::move(projection), scale);
}

void serialize(auto& archive, KernelMachine::Parameters& parameters) {
    auto& [kernel, landmarks, duals, biases] = parameters;
    archive(kernel, landmarks.rowCount, landmarks.offsets, landmarks.steps, landmarks.codes, duals, biases);
    REQUIRE_RANGE(std::to_underlying(kernel), 0, 1);
    REQUIRE_TRUE(!landmarks.steps.empty());
    REQUIRE_EQUAL(landmarks.offsets.size(), landmarks.steps.size());
    REQUIRE_EQUAL(landmarks.rowCount, duals.columns);
    REQUIRE_EQUAL(landmarks.codes.size(), landmarks.rowCount * landmarks.steps.size());
    REQUIRE_EQUAL(biases.size(), duals.rows);
}

void save(auto& archive, const KernelMachine& machine) {
    archive(machine.parameters());
}

void load(auto& archive, KernelMachine& machine) {
    KernelMachine::Parameters parameters;
    archive(parameters);
    machine = KernelMachine(std::move(parameters));
}

void serialize(auto& archive, NodeSvm& svm) {
    archive(svm.nodeIndex, svm.subspaceIndex, svm.machine);
}

void serialize(auto& archive, BoxRegressor& regressor) {
    archive(regressor.classIndices, regressor.subspaceIndex, regressor.machine);
}

void serialize(auto& archive, KernelModels& kernels) {
    archive(kernels.subspaces, kernels.nodeSvms, kernels.boxRegressors);
}

void serialize(auto& archive, Rescorer& rescorer) {
    WindowFeatureSpace& space = rescorer.featureSpace;
    archive(space.gridSize.width, space.gridSize.height, space.cellSize, space.contextFraction, space.geometryWeights,
            space.projections, space.shouldClipRegions, space.hasSurround, space.scale);
    // A file has no projections for descriptors that were registered after it was written.
    space.projections.resize(getDetectorDescriptors().size());
    archive(rescorer.nodes, rescorer.kernels, rescorer.crfs, rescorer.marginPerLogOdds);
}

void serialize(auto& archive, LinearModel& model) {
    archive(model.weights, model.bias);
}

void serialize(auto& archive, ClassProposer& model) {
    auto& [minSides, maxSides, meanLogAspect, logAspectRadius] = model.shapeRange;
    archive(model.partModels, model.boxScorer, minSides, maxSides, meanLogAspect, logAspectRadius,
            model.objectsPerImage);
}

void serialize(auto& archive, TokenProposer& proposer) {
    archive(proposer.projection, proposer.classes);
}

void serialize(auto& archive, DetectorModel& model) {
    serializeOptions(archive, model.options.createTable());
    archive(model.classes, model.cellProjection, model.filters, model.sharedCandidateLimit, model.rescorer,
            model.calibration.slope, model.calibration.intercept, model.calibration.threshold, model.trainingImages,
            model.weights);
    if (getFormatVersion(archive) >= 5) {
        archive(model.tokenProposer);
    }
}

void serialize(auto& archive, HardNegative& negative) {
    Detection& falsePositive = negative.detection;
    archive(negative.imageName, falsePositive.label, falsePositive.score, falsePositive.box.x0, falsePositive.box.y0,
            falsePositive.box.x1, falsePositive.box.y1, negative.thumbnail);
}

void serialize(auto& archive, MiningRound& round) {
    archive(round.imageCount, round.negativeCounts, round.objectives, round.hardestNegatives);
}

void serialize(auto& archive, TopologyRound& round) {
    archive(round.edges, round.edgeNorms, round.addedEdges, round.prunedEdges, round.objectiveHistory);
}

void serialize(auto& archive, DetectorClassRecord& record) {
    archive(record.boxCount, record.meanPositive, record.topology);
}

void serialize(auto& archive, PrPoint& point) {
    archive(point.recall, point.precision, point.threshold);
}

void serialize(auto& archive, DetectionResults::ClassMetrics& result) {
    archive(result.name, result.objectCount, result.averagePrecision, result.curve);
}

void serialize(auto& archive, DetectionResults::Metric& metric) {
    archive(metric.key, metric.value);
}

void serialize(auto& archive, StageResult& stage) {
    DetectionResults& results = stage.results;
    archive(stage.stage, results.protocol, results.imageCount, results.classes, results.meanAveragePrecision,
            results.metrics);
}

void serialize(auto& archive, DetectorRecord& record) {
    archive(record.seed, record.trainingImageCount, record.invalidBoxWarnings, record.classes, record.rounds,
            record.results, record.tuningFingerprint);
}

namespace {

void validateKernels(const KernelModels& kernels, int vectorLength) {
    for (const NodeSubspace& subspace : kernels.subspaces) {
        REQUIRE_RANGE(subspace.ranges().size(), 1, 1000);
        for (const ColumnRange& range : subspace.ranges()) {
            REQUIRE_INDEX(range.offset, vectorLength);
            REQUIRE_RANGE(range.length, 1, vectorLength - range.offset);
        }
        REQUIRE_TRUE(subspace.projection().axes.rows == 0 ||
                     subspace.projection().axes.columns == subspace.columnCount());
    }
    const auto validateMachine = [&](const auto& owner) {
        REQUIRE_INDEX(owner.subspaceIndex, kernels.subspaces.size());
        REQUIRE_EQUAL(owner.machine.parameters().landmarks.steps.size(),
                      kernels.subspaces[owner.subspaceIndex].dimensionCount());
    };
    std::ranges::for_each(kernels.nodeSvms | std::views::join, validateMachine);
    for (const BoxRegressor& regressor : kernels.boxRegressors) {
        validateMachine(regressor);
        REQUIRE_EQUAL(regressor.machine.parameters().duals.rows, sizeOf(BoxDelta()));
    }
}

void validateRescorer(const DetectorModel& model) {
    const Rescorer& rescorer = *model.rescorer;
    validateFeatureSpace(rescorer.featureSpace, model);
    REQUIRE_TRUE(rescorer.kernels != nullptr && !rescorer.nodes.empty());
    validateKernels(*rescorer.kernels, model.layout().length + WindowFeatureSpace::kGeometryLength);
    REQUIRE_EQUAL(rescorer.kernels->nodeSvms.size(), rescorer.crfs.size());
    for (const auto& [crf, svms] : std::views::zip(rescorer.crfs, rescorer.kernels->nodeSvms)) {
        std::vector<int> inputCounts(crf.w.empty() ? 0 : rescorer.nodes.size(), 1);
        for (const NodeSvm& svm : svms) {
            REQUIRE_INDEX(svm.nodeIndex, inputCounts.size());
            inputCounts[svm.nodeIndex] += svm.machine.parameters().duals.rows;
        }
        validateCrf(crf, inputCounts, inputCounts);
    }
}

void validateTokenProposer(const DetectorModel& model) {
    const TokenProposer& proposer = *model.tokenProposer;
    REQUIRE_TRUE(model.filters.empty());
    REQUIRE_EQUAL(proposer.projection.axes.columns, model.weights.tokenWidth);
    REQUIRE_RANGE(proposer.projection.axes.rows, 1, model.weights.tokenWidth);
    REQUIRE_EQUAL(proposer.classes.size(), model.classes.size());
    for (const auto& [partModels, boxScorer, range, objectsPerImage] :
         proposer.classes | std::views::filter([](const auto& entry) { return !entry.partModels.empty(); })) {
        REQUIRE_EQUAL(partModels.size(), kPartMapCount);
        std::ranges::for_each(
            partModels, [&](const LinearModel& part) { REQUIRE_EQUAL(part.weights.size(), model.weights.tokenWidth); });
        REQUIRE_EQUAL(boxScorer.weights.size(), computeBoxFeatureCount(proposer.channelCount()));
        for (const int axis : {0, 1}) {
            REQUIRE_TRUE(range.minSides[axis] >= 0.5F && range.maxSides[axis] >= range.minSides[axis]);
        }
        REQUIRE_TRUE(objectsPerImage >= 0 && objectsPerImage <= kMaxBoxesPerImage);
    }
}

void validateFilters(const DetectorModel& model) {
    const DetectorOptions& options = model.options;
    const int classCount = sizeOf(model.classes);
    REQUIRE_TRUE(!model.filters.empty());
    REQUIRE_EQUAL(model.cellProjection.axes.rows, options.scan.depth);
    REQUIRE_EQUAL(model.cellProjection.axes.columns, getScannedExtractor().channelCount());
    for (const Filter& filter : model.filters) {
        REQUIRE_INDEX(filter.classIndex, classCount);
        REQUIRE_TRUE(filter.sizeRange.getImageSize() > 0 && filter.objectsPerImage >= 0);
        REQUIRE_EQUAL(filter.weights.depth, options.scan.depth);
        for (const FeatureMap& deltaWeights : filter.deltaWeights) {
            REQUIRE_TRUE(deltaWeights.shape() == filter.weights.shape() && deltaWeights.depth == filter.weights.depth);
        }
    }
}

void validateDetector(const DetectorModel& model) {
    validateOptions(model.options);
    REQUIRE_TRUE(model.options.usesPretrained() == !model.weights.hash.empty());
    REQUIRE_TRUE(model.options.usesTokenProposals() == (model.tokenProposer != nullptr));
    model.tokenProposer ? validateTokenProposer(model) : validateFilters(model);
    if (model.rescorer) {
        validateRescorer(model);
    }
}

void attachWeights(DetectorModel& model, const std::filesystem::path& path) {
    model.pretrainedExtractor = openModelExtractor(path, model.weights, model.options.pretrained.tokenCount);
    if (model.rescorer) {
        Rescorer rescorer = *model.rescorer;
        rescorer.featureSpace.pretrainedExtractor = model.pretrainedExtractor;
        model.rescorer = std::make_shared<Rescorer>(std::move(rescorer));
    }
}

void validateRecord(const DetectorRecord& record, const DetectorModel& model) {
    REQUIRE_EQUAL(record.classes.size(), model.classes.size());
    const int nodeCount = model.rescorer ? sizeOf(model.rescorer->nodes) : 0;
    for (const auto& round :
         record.classes | std::views::transform(&DetectorClassRecord::topology) | std::views::join) {
        REQUIRE_EQUAL(round.edgeNorms.size(), round.edges.size());
        for (const auto* edges : {&round.edges, &round.addedEdges, &round.prunedEdges}) {
            std::ranges::for_each(*edges | std::views::join, [&](int endpoint) { REQUIRE_INDEX(endpoint, nodeCount); });
        }
    }
    for (const auto& round : record.rounds) {
        REQUIRE_TRUE(round && round->objectives.size() == round->negativeCounts.size());
    }
    for (const auto& stage : record.results) {
        REQUIRE_TRUE(stage != nullptr);
        REQUIRE_INDEX(std::to_underlying(stage->results.protocol), listProtocolKeys().size());
    }
}

} // namespace

void saveDetector(const std::filesystem::path& path, const DetectorSnapshot& snapshot) {
    writeModelContainer(path, {ModelKind::Detector, toBytes(snapshot.model), toBytes(snapshot.record)});
}

std::shared_ptr<const DetectorSnapshot> loadDetector(const std::filesystem::path& path) {
    auto [kind, model, record, version] = readModelContainer(path, ModelKind::Detector);
    auto snapshot = std::make_shared<DetectorSnapshot>();

    snapshot->model = version < 4 ? migrateDetectorModel(std::move(model), version, path, validateDetector)
                                  : fromBytes<DetectorModel>(std::move(model), version, path, validateDetector);
    const auto validate = [&](const DetectorRecord& value) { validateRecord(value, snapshot->model); };
    snapshot->record = fromBytes<DetectorRecord>(std::move(record), version, path, validate);
    if (snapshot->model.options.usesPretrained()) {
        attachWeights(snapshot->model, path);
    }
    return snapshot;
}

} // namespace partscope
