#include "engine/crf/detector.h"

#include "engine/core/text.h"
#include "engine/data/image_batch.h"

#include <format>
#include <set>

namespace partscope {
namespace {

/// Rounds to the printed precision of 0.1 pixels, so that exported detections evaluate identically to the model.
Box roundBox(const Box& box) {
    const auto roundToTenth = [](double coordinate) { return std::round(10 * coordinate) / 10; };
    return {roundToTenth(box.x0), roundToTenth(box.y0), roundToTenth(box.x1), roundToTenth(box.y1)};
}

/// Regresses the boxes of the regressor's classes. Row 0 of `points` is the candidate `firstIndex`.
void regressBoxes(const BoxRegressor& regressor, const WindowPoints& points, int firstIndex, Size imageSize,
                  std::vector<ScoredCandidate>& candidates) {
    auto ownCandidates = candidates | std::views::filter([&](const ScoredCandidate& candidate) {
                             return std::ranges::contains(regressor.classIndices, candidate.classIndex);
                         });
    const auto getRow = [&](const ScoredCandidate& candidate) { return candidate.candidateIndex - firstIndex; };
    const std::vector rows(std::from_range, std::set(std::from_range, ownCandidates | std::views::transform(getRow)));
    const Matrix deltas = regressor.machine.computeOutputs(points[regressor.subspaceIndex].gatherRows(rows));
    for (ScoredCandidate& candidate : ownCandidates) {
        BoxDelta delta{};
        std::ranges::copy(deltas.copyColumn(std::ranges::lower_bound(rows, getRow(candidate)) - rows.begin()),
                          delta.begin());
        const Box box = applyBoxDelta(candidate.box, delta).intersected(imageSize);
        candidate.box = box.isEmpty() ? candidate.box : box;
    }
}

} // namespace

Detector::Detector(DetectorModel model)
    : model_(std::move(model)), encoder_(getScannedExtractor(), model_.options.scan.cellSize, model_.cellProjection) {}

void Detector::rescoreCandidates(const FeatureSource& image, std::span<const int> indices,
                                 CascadeResult& cascade) const {
    // A class with no filter response at a candidate is dropped unless its margin exceeds this.
    constexpr float kMinUnscoredMargin = -0.9F;
    const Rescorer* rescorer = model_.rescorer.get();
    const auto windows = mapToVector(indices, [&](int k) {
        return Window{.box = cascade.candidates[k].box, .pixelScale = cascade.candidates[k].pixelScale};
    });
    const WindowPoints points =
        rescorer ? rescorer->projectWindows(rescorer->featureSpace.computeFeatures(image, windows, model_.options))
                 : WindowPoints();
    std::vector<ScoredCandidate> scoredCandidates;
    for (int c = 0; c < sizeOf(model_.classes); ++c) {
        const std::vector<int> rows =
            filterIndices(sizeOf(indices), [&](int i) { return cascade.candidates[indices[i]].isPlausible(c); });
        const bool hasCrf = model_.hasCrf(c) && !rows.empty();
        const auto logOdds = hasCrf
                                 ? rescorer->inferLogOdds(rescorer->crfs[c], rescorer->computeInputs(c, points, rows))
                                 : std::vector<float>();
        for (int r = 0; r < sizeOf(rows); ++r) {
            const int k = indices[rows[r]];
            const float filterScore = cascade.candidates[k].filterScores[c];
            const float margin = cascade.margins(c, k) =
                hasCrf ? model_.computeMargin({filterScore, logOdds[r]}) : filterScore;
            if (filterScore > kMinFilterScore || margin > kMinUnscoredMargin) {
                scoredCandidates.push_back({c, k, margin, cascade.candidates[k].box});
            }
        }
    }
    if (rescorer && model_.options.usesRegression()) {
        for (const BoxRegressor& regressor : rescorer->kernels->boxRegressors) {
            regressBoxes(regressor, points, indices.front(), image.size(), scoredCandidates);
        }
    }
    cascade.scoredCandidates.append_range(scoredCandidates);
}

CascadeResult Detector::runCascade(const FeatureSource& image, const Scan::ScoreCallback& onScores) const {
    // Bounds the memory of the feature vectors.
    constexpr int kBatchSize = 512;
    const int classCount = sizeOf(model_.classes);
    CascadeResult cascade{
        model_.tokenProposer
            ? TokenScan(*model_.tokenProposer, model_.pretrainedExtractor->getTokens(image))
                  .selectCandidates(image.size(), model_.options.scan)
            : selectCandidates(Scan(image, encoder_, model_.filters, model_.options.scan.levelsPerOctave, onScores),
                               model_.filters, classCount, image.size(), model_.options, model_.sharedCandidateLimit)};
    cascade.margins = Matrix(classCount, sizeOf(cascade.candidates), -HUGE_VALF);
    for (const auto batch : makeIndices(sizeOf(cascade.candidates)) | std::views::chunk(kBatchSize)) {
        rescoreCandidates(image, batch, cascade);
    }
    cascade.scoredCandidates = applyNms(std::move(cascade.scoredCandidates), model_.options);
    for (ScoredCandidate& scoredCandidate : cascade.scoredCandidates) {
        scoredCandidate.box = roundBox(scoredCandidate.box);
    }
    return cascade;
}

std::vector<Detection> Detector::detect(Image image, OutputMode mode) const {
    auto candidates = runCascade(FeatureSource(std::move(image))).scoredCandidates;
    std::erase_if(candidates, [&](const auto& entry) { return mode != OutputMode::All && !model_.isConfident(entry); });
    return mapToVector(candidates, [&](const ScoredCandidate& entry) { return model_.toDetection(entry); });
}

DetectorEvaluation Detector::evaluate(const BoxData& dataset, const ImageLoader& loadImage, const Workers& workers,
                                      Observer& observer, std::optional<Protocol> protocol) const {
    const auto otherClasses =
        filterToVector(dataset.classes, [&](const auto& name) { return findNameIndex(model_.classes, name) < 0; });
    if (otherClasses.size() == dataset.classes.size()) {
        throw Error(std::format("{}: the dataset has none of the model's classes ({})", dataset.root.string(),
                                joinStrings(model_.classes, ", ")));
    }
    std::vector<ScoredImage> images;
    int excludedCount = 0;
    const auto detectAll = [&](Image pixels) {
        return model_.trainingImages.contains(pixels) ? std::nullopt
                                                      : std::optional(detect(std::move(pixels), OutputMode::All));
    };
    const auto collect = [&](const AnnotatedImage& image, std::optional<std::vector<Detection>> detections) {
        if (detections) {
            images.push_back({image.objects, std::move(*detections), image.name, image.path});
        } else {
            ++excludedCount;
        }
    };
    processImageFiles(dataset.selectEvaluationImages(), loadImage, workers, observer, "Evaluating", detectAll, collect);
    std::vector<std::string> warnings = reportExcludedImages(dataset.root, excludedCount, sizeOf(images));

    std::set<std::string> evaluatedClasses;
    for (const ScoredImage& image : images) {
        evaluatedClasses.insert_range(image.groundTruth | std::views::transform(&Annotation::label));
    }
    const auto unseenClasses =
        filterToVector(otherClasses, [&](const auto& name) { return evaluatedClasses.contains(name); });
    if (!unseenClasses.empty()) {
        warnings.push_back("classes that the model was not trained on count with an AP of 0: " +
                           joinStrings(unseenClasses, ", "));
    }
    std::vector<std::string> classes = model_.classes;
    classes.append_range(unseenClasses);
    DetectorEvaluation evaluation(classes, std::move(images), protocol.value_or(getDefaultProtocol(dataset)));
    evaluation.warnings = std::move(warnings);
    if (evaluation.results.protocol != Protocol::Uiuc) {
        evaluation.addF1Metrics(model_.calibration.threshold);
    }
    return evaluation;
}

} // namespace partscope
