#include "engine/crf/image_analysis.h"

#include "engine/crf/detector.h"

namespace partscope {
namespace {

FeaturePreview createPreview(const FeatureSource& source, const SamplingGrid& grid, const DetectorModel& model) {
    FeaturePreview preview{grid.resamplePixels(source.pyramid()), grid.size};
    for (const auto& [d, descriptor] : std::views::enumerate(getDetectorDescriptors())) {
        const FeatureExtractor* extractor =
            descriptor.extractor->isPretrained() ? model.pretrainedExtractor.get() : descriptor.extractor.get();
        if (d == sizeOf(preview.descriptors) && extractor) {
            preview.descriptors.append_range(source.getSampler(*extractor).createPreviews(grid));
        }
        preview.descriptors.resize(std::max(preview.descriptors.size(), d + 1UZ));
    }
    return preview;
}

Size computeGridSize(const Box& box, double cellCount) {
    const double cellSize = box.size() / std::sqrt(cellCount);
    const auto toCellCount = [&](double length) {
        return static_cast<int>(std::clamp(length / cellSize + 0.5, 1.0, cellCount));
    };
    return {toCellCount(box.width()), toCellCount(box.height())};
}

void updateScoreMap(Matrix& map, Size imageSize, const Matrix& scores, const Box& firstBox, const Box& lastBox) {
    const auto findNearestIndex = [](double position, double from, double to, int count) {
        return count > 1 ? static_cast<int>(std::lround((position - from) / (to - from) * (count - 1))) : 0;
    };
    for (int y = 0; y < map.rows; ++y) {
        const int row = findNearestIndex((y + 0.5) * imageSize.height / map.rows, firstBox.centreY(), lastBox.centreY(),
                                         scores.rows);
        for (int x = 0; x < map.columns && row >= 0 && row < scores.rows; ++x) {
            const int column = findNearestIndex((x + 0.5) * imageSize.width / map.columns, firstBox.centreX(),
                                                lastBox.centreX(), scores.columns);
            if (column >= 0 && column < scores.columns) {
                map(y, x) = std::max(map(y, x), scores(row, column));
            }
        }
    }
}

/// `components` holds the weights of one cell on the principal `axes`, whose columns from `firstColumn` are the
/// channels of `group`.
void addOrientationWeights(float* orientations, const Matrix& axes, int firstColumn, const ChannelGroup& group,
                           const float* components, float weight) {
    for (int k = 0; k < axes.rows; ++k) {
        for (int channel = 0; channel < group.orientedChannelCount; ++channel) {
            orientations[channel % kGlyphOrientationCount] += weight * components[k] * axes(k, firstColumn + channel);
        }
    }
}

/// Sets the features, inputs and log odds of `detections`, whose class has a CRF and whose candidates are `windows`.
void explainCrfScores(const DetectorModel& model, const FeatureSource& source, const std::vector<Window>& windows,
                      const std::vector<ExplainedDetection*>& detections) {
    const Rescorer& rescorer = *model.rescorer;
    const int classIndex = detections.front()->detection.label;
    const Matrix vectors = rescorer.featureSpace.computeFeatures(source, windows, model.options);
    const CrfInputs inputs = rescorer.computeInputs(classIndex, vectors);
    const std::vector<float> logOdds = rescorer.inferLogOdds(rescorer.crfs[classIndex], inputs);
    IsingModels models = computePotentials(rescorer.crfs[classIndex], inputs);
    const Matrix marginalLogOdds = runBeliefPropagation(models).logOdds;
    const Matrix unaryLogOdds = runBeliefPropagation({.fields = std::move(models.fields)}).logOdds;
    for (const auto& [i, detection] : std::views::enumerate(detections)) {
        const int column = static_cast<int>(i);
        detection->stageScores.logOdds = logOdds[column];
        detection->unaryLogOdds = unaryLogOdds.copyColumn(column);
        detection->marginalLogOdds = marginalLogOdds.copyColumn(column);
        detection->features = vectors.sliceRows(column, 1);
        detection->inputs = mapToVector(inputs, [&](const Matrix& rows) { return rows.gatherColumns({column}); });
    }
}

} // namespace

DetectorAnalysis analyseImage(const DetectorModel& model, Image image, const Annotations& groundTruth) {
    constexpr int kMaxLowConfidenceCount = 60;
    const FeatureSource source(std::move(image));
    const Box imageBox = Box::fromSize(source.size());
    const SamplingGrid imageGrid{computeGridSize(imageBox, 900), model.options.scan.cellSize, imageBox.toFrame()};
    DetectorAnalysis analysis{source.size(), createPreview(source, imageGrid, model)};
    if (model.pretrainedExtractor) {
        analysis.tokens = std::make_shared<TokenMap>(model.pretrainedExtractor->getTokens(source));
    }
    if (!model.canDetect()) {
        return analysis;
    }
    const Size mapSize = computeGridSize(imageBox, 12'000);
    analysis.scoreMaps.assign(model.classes.size(), Matrix(mapSize.height, mapSize.width, -2));
    CascadeTracer tracer(model, groundTruth);
    const auto onScores = [&](int filterIndex, const Matrix& scores, const Box& firstBox, const Box& lastBox) {
        Matrix& scoreMap = analysis.scoreMaps[model.filters[filterIndex].classIndex];
        updateScoreMap(scoreMap, analysis.imageSize, scores, firstBox, lastBox);
        tracer.recordScores(model.filters[filterIndex].classIndex, scores, firstBox, lastBox);
    };
    if (model.tokenProposer) {
        const TokenScan scan(*model.tokenProposer, *analysis.tokens);
        tracer.recordScores(scan, analysis.imageSize);
        for (auto [c, scoreMap] : std::views::enumerate(analysis.scoreMaps)) {
            scoreMap = scan.computeForegroundLogits(c);
            std::ranges::transform(scoreMap.values, scoreMap.values.begin(),
                                   [](float logit) { return 2 * computeSigmoid(logit) - 1; });
        }
    }
    const CascadeResult cascade = Detector(model).runCascade(source, onScores);
    analysis.traces = tracer.computeTraces(cascade);
    std::vector<Window> windows;
    int lowConfidenceCount = 0;
    for (const ScoredCandidate& candidate : cascade.scoredCandidates) {
        if (!model.isConfident(candidate) && ++lowConfidenceCount > kMaxLowConfidenceCount) {
            continue;
        }
        const int c = candidate.classIndex;
        const int k = candidate.candidateIndex;
        const Box& box = cascade.candidates[k].box;
        SamplingGrid grid{computeGridSize(box, 64), model.options.blocks.cellSize, box.toFrame()};
        if (model.rescorer) {
            grid.size = model.rescorer->featureSpace.gridSize;
            grid.cellSize = model.rescorer->featureSpace.cellSize;
            grid.region = model.rescorer->featureSpace.getContextFrame({box});
        }
        windows.push_back({.box = box, .pixelScale = cascade.candidates[k].pixelScale});
        analysis.detections.push_back({.detection = model.toDetection(candidate),
                                       .stageScores = {cascade.candidates[k].filterScores[c]},
                                       .window = createPreview(source, grid, model),
                                       .margin = candidate.margin});
    }
    for (int c = 0; c < sizeOf(model.classes); ++c) {
        const auto indices =
            filterIndices(sizeOf(windows), [&](int i) { return analysis.detections[i].detection.label == c; });
        if (model.hasCrf(c) && !indices.empty()) {
            explainCrfScores(model, source, gatherByIndex(windows, indices),
                             mapToVector(indices, [&](int i) { return &analysis.detections[i]; }));
        }
    }
    return analysis;
}

AnalysedDetectorImage analyseImage(const DetectorAnalysisRequest& request, Image image) {
    AnalysedDetectorImage result{request.snapshot};
    if (request.ablation.hasEffect()) {
        const auto snapshot = std::make_shared<DetectorSnapshot>(*request.snapshot);
        snapshot->model = ablateModel(snapshot->model, request.ablation);
        result.snapshot = snapshot;
    }
    image = request.perturbation.applyToImage(std::move(image));
    result.groundTruth = request.perturbation.hasWarp() ? Annotations() : request.groundTruth;
    result.displayImage = std::make_shared<Image>(downscaleToFit(image, kMaxDisplaySide));
    result.analysis =
        std::make_shared<DetectorAnalysis>(analyseImage(result.snapshot->model, std::move(image), result.groundTruth));
    return result;
}

FeatureMap computeOrientationWeights(const DetectorModel& model, const Filter& filter) {
    FeatureMap cells(filter.weights.shape(), kGlyphOrientationCount);
    for (const Descriptor& descriptor : filterToVector(getDetectorDescriptors(), &Descriptor::isScanned)) {
        for (int i = 0; i < cells.columns * cells.rows; ++i) {
            addOrientationWeights(cells.at(i, 0), model.cellProjection.axes, descriptor.firstChannel, descriptor,
                                  filter.weights.at(i, 0), 1);
        }
    }
    return cells;
}

LevelWeights computeLevelWeights(const DetectorModel& model, int classIndex, int level) {
    const Rescorer& rescorer = *model.rescorer;
    const BlockLayout layout = model.layout();
    std::vector<float> weights(layout.length + WindowFeatureSpace::kGeometryLength);
    std::vector<int> inputCounts(rescorer.nodes.size());
    for (const auto& [n, subspaceIndex, machine] : rescorer.kernels->nodeSvms[classIndex]) {
        const Matrix& duals = machine.parameters().duals;
        const auto unaryWeights = std::span(rescorer.crfs[classIndex].w[n]).subspan(inputCounts[n], duals.rows);
        inputCounts[n] += duals.rows;
        if (rescorer.nodes[n].level == level) {
            const NodeSubspace& subspace = rescorer.kernels->subspaces[subspaceIndex];
            std::vector<float> landmarkWeights(duals.columns);
            addWeightedRows(landmarkWeights, unaryWeights, duals);
            std::vector<float> direction(subspace.dimensionCount());
            addWeightedRows(direction, landmarkWeights, machine.parameters().landmarks.toMatrix());
            addScaled(weights, 1, subspace.backProjectWeights(direction, sizeOf(weights)));
        }
    }
    LevelWeights result{FeatureMap(layout.gridSize, kGlyphOrientationCount),
                        std::vector<float>(model.options.descriptors.size()),
                        Matrix(layout.gridSize.height, layout.gridSize.width)};
    for (const BlockLayout::BlockFeature& feature : layout.features) {
        const auto featureWeights = std::span(weights).subspan(feature.offset, feature.length);
        result.descriptorEnergies[feature.descriptorIndex] += dot(featureWeights, featureWeights);
        const BlockLayout::Block& block = layout.blocks[feature.blockIndex];
        const int cellCount = block.shape.width * block.shape.height;
        const int cellSide = block.level < BlockLayout::kLevelCount ? static_cast<int>(std::ldexp(1, block.level)) : 0;
        for (int i = 0; i < cellCount * cellSide * cellSide; ++i) {
            const auto [y, x] = std::div(i, block.shape.width * cellSide);
            result.blockEnergies(block.y * cellSide + y, block.x * cellSide + x) += dot(featureWeights, featureWeights);
            const int cellIndex = y / cellSide * block.shape.width + x / cellSide;
            addOrientationWeights(result.orientations.at(block.x * cellSide + x, block.y * cellSide + y),
                                  rescorer.featureSpace.projections[feature.descriptorIndex].axes, 0,
                                  getDetectorDescriptors()[feature.descriptorIndex],
                                  &featureWeights[cellIndex * feature.length / cellCount], 1.F / cellSide);
        }
    }
    return result;
}

} // namespace partscope
