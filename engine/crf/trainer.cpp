#include "engine/crf/trainer.h"

#include "engine/core/error.h"
#include "engine/core/result.h"
#include "engine/core/text.h"
#include "engine/crf/detector.h"
#include "engine/crf/feature_space_fitting.h"
#include "engine/crf/graph/rescorer_training.h"
#include "engine/crf/graph/window_sampler.h"
#include "engine/crf/proposals/filter_bank.h"
#include "engine/crf/token_proposals/held_out_negatives.h"
#include "engine/crf/token_proposals/proposer_training.h"

#include <format>
#include <set>

namespace partscope {
namespace {

using Activity = DetectorSnapshot::Activity;

/// Costs are approximate milliseconds with the default preset.
std::vector<Stage> planStages(const DetectorRequest& request) {
    const double imageCount = sizeOf(request.dataset.train);
    const double classCount = sizeOf(request.dataset.classes);
    const double encodingCost = request.options.usesPretrained() ? request.options.pretrained.tokenCount / 3.0 : 0;
    const double scanCost = 8 + 2 * classCount;
    const double evaluationCost = sizeOf(request.dataset.heldOut) * (scanCost + 15 + encodingCost);
    const bool usesTokens = request.options.usesTokenProposals();
    std::vector stages{usesTokens ? Stage{"Tokens", (imageCount + 12) * encodingCost + 800 * classCount}
                                  : Stage{"Positives", 100 + 10 * imageCount}};
    for (int round = 1; round <= request.options.scan.roundCount && !usesTokens; ++round) {
        const double scanCount = std::max(4.0, imageCount / std::pow(4, request.options.scan.roundCount - round));
        const double cost = scanCost * scanCount + (request.shouldEvaluateEachRound ? evaluationCost : 0);
        stages.push_back({"Mining " + std::to_string(round), cost});
    }
    stages.insert(stages.end(), {{"Candidates", imageCount * (12 + (usesTokens ? 0 : encodingCost))},
                                 {"SVMs", std::min(20 * imageCount, 900.0) + 100 * classCount},
                                 {"CRF", 40 * classCount + evaluationCost}});
    return stages;
}

} // namespace

struct DetectorTrainer::WarmStartState {
    explicit WarmStartState(const ImageLoader& loadImage) : trainingSet(loadImage) {}

    /// A hash of the inputs of the state that the next run may reuse.
    Fingerprint key;
    TrainingSet trainingSet;
    std::unique_ptr<FilterBank> filterBank;
    std::optional<TrainedProposer> tokenProposer;
    std::unique_ptr<RescorerTrainer> rescorerTrainer;
    DetectorSnapshot state;
    int updateCount = 0;
    /// The outputs of the mining rounds.
    std::map<const TrainingImage*, std::vector<Candidate>> candidates;
    std::vector<std::shared_ptr<const StageResult>> roundResults;
};

/// The state of one train() call.
class DetectorTrainer::TrainingRun {
public:
    TrainingRun(WarmStartState& warmStart, const DetectorRequest& request, const ImageLoader& loadImage,
                const Workers& workers, Observer& observer)
        : warmStart_(warmStart), request_(request), loadImage_(loadImage), workers_(workers), observer_(observer) {}

    std::shared_ptr<const DetectorSnapshot> runStages() {
        const auto onLoad = [&](double fraction, const auto& name) {
            reportProgress((options_.usesTokenProposals() ? 0.02 : 0.3) * fraction, "loaded " + name);
        };
        const auto changes = trainingSet_.updateImages(request_.dataset, request_.seed, workers_, observer_, onLoad);
        recordDatasetSummary();
        options_.usesTokenProposals() ? trainWithTokens(changes) : trainWithFilters(changes);
        progress_.stageIndex = sizeOf(progress_.stages) - 1;
        const auto evaluation = evaluateModel("With the CRF", 0.5);
        reportProgress(1, "done");
        auto result = std::make_shared<DetectorSnapshot>(state_);
        result->evaluation = evaluation;
        return result;
    }

private:
    /// A snapshot is available to the observer only if `activity` is not None.
    void reportProgress(double fraction, std::string step, Activity activity = Activity::None) {
        workers_.throwIfCancelled();
        progress_.stageFraction = fraction;
        progress_.step = std::move(step);
        state_.activity = activity;
        const SnapshotFactory createSnapshot = [&] { return std::make_shared<DetectorSnapshot>(state_); };
        observer_.onStepFinished(progress_, activity == Activity::None ? nullptr : createSnapshot);
    }

    void recordDatasetSummary() {
        state_.model.options = options_;
        if (options_.usesPretrained()) {
            state_.model.weights = WeightsReference::fromEncoder(*request_.encoder);
            state_.model.pretrainedExtractor =
                std::make_shared<PretrainedExtractor>(request_.encoder, options_.pretrained.tokenCount);
        }
        state_.model.classes = trainingSet_.classes();
        DetectorRecord& record = state_.record;
        record.seed = request_.seed;
        record.classes.resize(trainingSet_.classes().size());
        for (auto [classIndex, classRecord] : std::views::enumerate(record.classes)) {
            classRecord.boxCount =
                std::ranges::count(joinObjects(trainingSet_.images()), classIndex, &TrainingObject::classIndex);
        }
        record.results.clear();
        record.trainingImageCount = 0;
        std::vector<std::string>& warnings = record.invalidBoxWarnings = {};
        std::set<std::uint64_t> hashes;
        for (const TrainingImage* image : trainingSet_.images()) {
            warnings.append_range(image->invalidBoxWarnings);
            if (image->isFullyLabelled || !image->objects.empty()) {
                ++record.trainingImageCount;
                hashes.insert(image->contentHash);
            }
        }
        state_.model.trainingImages = TrainingImageHashes::fromSet(hashes);
        std::ranges::sort(warnings);
        if (joinObjects(trainingSet_.images()).empty()) {
            const std::string cause = warnings.empty() ? "" : " (" + warnings.front() + ")";
            throw Error(request_.dataset.root.string() + ": no valid training box" + cause);
        }
    }

    /// Calls `function(image, source)` in parallel, and `consume(index, result)` in index order.
    void processImages(std::span<const TrainingImage* const> images, const auto& function, const auto& consume) {
        const auto processImage = [&](int i) {
            // Reflect the border of a crop, or the model learns replicated border pixels as a cue for misalignment.
            const auto source = trainingSet_.getSource(images[i]->path);
            return function(*images[i],
                            images[i]->isCrop() ? FeatureSource(source->pyramid().copyWithReflectedBorder()) : *source);
        };
        workers_.mapInBatches(sizeOf(images), processImage, consume);
    }

    void refitFilters(std::span<const TrainingImage* const> heldOutImages = {}) {
        warmStart_.filterBank->refitFilters(workers_, heldOutImages);
        state_.model.filters = warmStart_.filterBank->filters();
    }

    void updateMeanPositives(const std::vector<int>& classIndices) {
        workers_.forEach(sizeOf(classIndices), [&](int i) {
            state_.record.classes[classIndices[i]].meanPositive =
                computeMeanPositive(trainingSet_, classIndices[i], warmStart_.rescorerTrainer->featureSpace());
        });
    }

    void resetSecondStage() {
        warmStart_.rescorerTrainer = std::make_unique<RescorerTrainer>(
            options_, fitWindowFeatureSpace(trainingSet_, options_, request_.seed, state_.model.pretrainedExtractor));
        state_.model.rescorer = nullptr;
        state_.model.calibration = {};
    }

    /// Encoding dominates and is cached, so any change retrains both stages.
    void trainWithTokens(const TrainingSet::Changes& changes) {
        if (!warmStart_.tokenProposer || !changes.addedImages.empty() || !changes.staleVersions.empty()) {
            warmStart_.tokenProposer = trainTokenProposer(
                trainingSet_, *state_.model.pretrainedExtractor, options_, request_.seed, workers_,
                [&](double fraction, const std::string& step) { reportProgress(std::lerp(0.02, 1, fraction), step); });
        }
        state_.model.tokenProposer = std::make_shared<TokenProposer>(warmStart_.tokenProposer->proposers.back());
        resetSecondStage();
        updateMeanPositives(makeIndices(sizeOf(trainingSet_.classes())));
        state_.record.rounds = {std::make_shared<MiningRound>(listHeldOutNegatives(
            *warmStart_.tokenProposer, trainingSet_, *state_.model.pretrainedExtractor, options_.scan, workers_))};
        reportProgress(1, "part maps and box scorers", Activity::Filters);
        if (request_.shouldEvaluateEachRound) {
            evaluateModel("Token proposals", 1);
        }
        trainSecondStage(trainingSet_.images());
    }

    void trainWithFilters(const TrainingSet::Changes& changes) {
        const bool areFiltersCached = warmStart_.filterBank && !request_.isIncremental;
        if (!warmStart_.filterBank) {
            warmStart_.filterBank =
                std::make_unique<FilterBank>(options_, request_.seed, sampleBackgroundImages(trainingSet_, options_));
            state_.model.cellProjection = warmStart_.filterBank->cellProjection();
        }
        if (!warmStart_.rescorerTrainer || areFiltersCached) {
            resetSecondStage();
        }
        for (const Fingerprint version : changes.staleVersions) {
            warmStart_.filterBank->removeImageSamples(version);
            warmStart_.rescorerTrainer->pool().removeImageWindows(version);
        }
        if (areFiltersCached) {
            state_.record.results = warmStart_.roundResults;
            updateMeanPositives(makeIndices(sizeOf(trainingSet_.classes())));
            trainSecondStage(trainingSet_.images());
        } else if (!changes.addedImages.empty() || !changes.staleVersions.empty()) {
            warmStart_.candidates.clear();
            const bool hasNewFilters = trainOnPositives(changes.addedImages);
            runMiningRounds(filterToVector(changes.addedImages, &TrainingImage::isFullyLabelled), hasNewFilters);
            warmStart_.roundResults = state_.record.results;
            trainSecondStage(changes.addedImages);
            ++warmStart_.updateCount;
        }
    }

    /// Returns true if any class has new filters.
    bool trainOnPositives(const TrainingImages& addedImages) {
        FilterBank& bank = *warmStart_.filterBank;
        const std::vector<int> allClasses = makeIndices(sizeOf(trainingSet_.classes()));
        const std::vector<int> resetClasses =
            bank.updateComponents(planClasses(trainingSet_.images(), sizeOf(allClasses), options_.scan), workers_);
        const std::set<const TrainingImage*> addedSet(addedImages.begin(), addedImages.end());
        const TrainingImages images = filterToVector(trainingSet_.images(), [&](const TrainingImage* image) {
            const auto isNew = [&](const TrainingObject& object) {
                return addedSet.contains(image) || std::ranges::contains(resetClasses, object.classIndex);
            };
            return std::ranges::any_of(image->objects, isNew) || std::ranges::any_of(image->rejectedProposals, isNew);
        });
        const auto extractSamples = [&](const TrainingImage& image, const FeatureSource& source) {
            return bank.extractLabelledSamples(image, source, addedSet.contains(&image) ? allClasses : resetClasses);
        };
        processImages(images, extractSamples, [&](int i, FilterBank::Samples samples) {
            bank.addSamples(std::move(samples));
            reportProgress(0.3 + 0.6 * (i + 1) / sizeOf(images), "positives from " + images[i]->name);
        });

        updateMeanPositives(resetClasses);
        refitFilters();
        reportProgress(1, formatCount(sizeOf(state_.model.filters), "filter") + " from whitened positives",
                       Activity::Filters);
        return !resetClasses.empty();
    }

    /// On a cold start, each round scans 4 times as many images as the previous one, and the last round scans all. A
    /// warm start scans `addedImages`, plus one other image per round in round-robin order.
    void runMiningRounds(const TrainingImages& addedImages, bool hasNewFilters) {
        constexpr int kMinImageCount = 4;
        const TrainingImages completeImages = filterToVector(trainingSet_.images(), &TrainingImage::isFullyLabelled);
        const int roundCount = options_.scan.roundCount;
        const bool isColdStart = 2 * sizeOf(addedImages) > sizeOf(completeImages);
        // Mining converges slowly on images that are mostly background, and candidates from unconverged filters would
        // bias the calibration, so there the last two rounds scan all images.
        const bool isSparse = std::ranges::distance(joinObjects(completeImages)) < 5L * sizeOf(completeImages);
        const int firstFullRound = isSparse ? roundCount - 1 : roundCount;
        const int updateRoundCount = hasNewFilters ? 2 : 1;
        for (int round = isColdStart ? 1 : std::max(1, roundCount + 1 - updateRoundCount);
             round <= roundCount && !completeImages.empty(); ++round) {
            progress_.stageIndex = round;
            TrainingImages images = addedImages;
            std::ranges::rotate(images, images.begin() + (round - 1) * sizeOf(images) / roundCount);
            truncate(images,
                     std::max(kMinImageCount, sizeOf(addedImages) >> (2 * std::max(0, firstFullRound - round))));
            const auto* revisitedImage = completeImages[(2 * warmStart_.updateCount + round) % completeImages.size()];
            if (!isColdStart && !std::ranges::contains(images, revisitedImage)) {
                images.push_back(revisitedImage);
            }

            mineHardNegatives(images, round == roundCount);
            if (request_.shouldEvaluateEachRound) {
                evaluateModel("Filters, round " + std::to_string(round), 0.8);
            }
        }
    }

    /// With `shouldKeepCandidates`, each batch is scanned by filters that omit its samples, and the second stage trains
    /// on those candidates.
    void mineHardNegatives(const TrainingImages& images, bool shouldKeepCandidates) {
        constexpr int kMaxBatchSize = 32;

        FilterBank& bank = *warmStart_.filterBank;
        MiningRound round{sizeOf(images), std::vector<int>(trainingSet_.classes().size())};
        const int maxPerFilter = std::clamp(600 / std::min(kMaxBatchSize, sizeOf(images)), 20, 150);
        const int batchSize = shouldKeepCandidates ? std::min(kMaxBatchSize, (sizeOf(images) + 3) / 4) : kMaxBatchSize;
        const auto mineImage = [&](const TrainingImage& image, const FeatureSource& source) {
            const Scan scan = bank.scanImage(source);
            auto candidates = shouldKeepCandidates ? bank.findCandidates(scan, image.size) : std::vector<Candidate>();

            return std::pair(bank.mineHardNegatives(image, source, scan, maxPerFilter), std::move(candidates));
        };
        for (int processedCount = 0; const auto batch : images | std::views::chunk(batchSize)) {
            refitFilters(shouldKeepCandidates ? std::span(batch) : std::span<const TrainingImage* const>());
            processImages(batch, mineImage, [&](int i, auto output) {
                auto& [result, candidates] = output;
                if (shouldKeepCandidates) {
                    warmStart_.candidates[batch[i]] = std::move(candidates);
                }
                bank.addSamples(std::move(result.samples));
                round.addNegatives(result.negativeCounts, std::move(result.hardestNegatives));
                reportProgress(0.8 * ++processedCount / sizeOf(images), "false positives in " + batch[i]->name);
            });
        }
        refitFilters();
        round.objectives = mapIndices(sizeOf(bank.plans()), [&](int c) -> float { return bank.getObjective(c); });
        const int negativeCount = std::ranges::fold_left(round.negativeCounts, 0, std::plus());
        auto& rounds = state_.record.rounds;
        rounds.push_back(std::make_shared<MiningRound>(std::move(round)));
        rounds.erase(rounds.begin(), rounds.end() - std::min(sizeOf(rounds), 8));
        reportProgress(0.8, formatCount(negativeCount, "hard negative") + " in " + formatCount(sizeOf(images), "image"),
                       Activity::Mining);
    }

    std::vector<Candidate> getCandidates(const TrainingImage& image, const FeatureSource& source) const {
        if (const auto entry = warmStart_.candidates.find(&image); entry != warmStart_.candidates.end()) {
            return entry->second;
        }
        if (!image.isFullyLabelled) {
            return {};
        }
        if (warmStart_.tokenProposer) {
            return TokenScan(warmStart_.tokenProposer->getHeldOutProposer(image),
                             state_.model.pretrainedExtractor->getTokens(source))
                .selectCandidates(image.size, options_.scan);
        }
        const FilterBank& bank = *warmStart_.filterBank;
        return bank.findCandidates(bank.scanImage(source), image.size);
    }

    void trainSecondStage(const TrainingImages& addedImages) {
        const int firstStageIndex = progress_.stageIndex = sizeOf(progress_.stages) - 3;
        RescorerTrainer& rescorerTrainer = *warmStart_.rescorerTrainer;
        const int classCount = sizeOf(trainingSet_.classes());
        rescorerTrainer.pool().setCapacity(
            classCount, options_.samples.getClassCapacity(sizeOf(trainingSet_.images()), classCount));
        const WindowSampler sampler{rescorerTrainer.featureSpace(), rescorerTrainer.pool(), options_, request_.seed,
                                    mapToVector(state_.record.classes, &DetectorClassRecord::boxCount)};
        const TrainingImages images = filterToVector(addedImages, &TrainingImage::hasLabels);
        const auto sampleWindows = [&](const TrainingImage& image, const FeatureSource& source) {
            return sampler.sampleWindows(image, source, getCandidates(image, source));
        };
        processImages(images, sampleWindows, [&](int i, std::vector<PoolWindow> windows) {
            rescorerTrainer.pool().addWindows(std::move(windows));
            reportProgress((i + 1.0) / sizeOf(images), "windows from " + images[i]->name);
        });
        if (std::ranges::none_of(trainingSet_.images(), &TrainingImage::isFullyLabelled)) {
            state_.model.rescorer = nullptr;
            state_.model.calibration = {};
            return;
        }
        const int objectCount = sumOf(trainingSet_.images(), 0, [](const TrainingImage* image) {
            return image->isFullyLabelled ? sizeOf(image->objects) : 0;
        });
        rescorerTrainer.trainRescorer(state_, objectCount, workers_,
                                      [&](auto phase, double fraction, const std::string& step) {
                                          const bool isTopology = phase == RescorerTrainer::Phase::Topology;
                                          progress_.stageIndex = firstStageIndex + (isTopology ? 2 : 1);
                                          reportProgress(isTopology ? fraction / 2 : fraction, step,
                                                         isTopology ? Activity::Topology : Activity::None);
                                      });
    }

    /// Reports progress from `startFraction` to the end of the current stage. Returns null without held-out images.
    std::shared_ptr<const DetectorEvaluation> evaluateModel(const std::string& stage, double startFraction) {
        if (std::ranges::none_of(request_.dataset.heldOut, &AnnotatedImage::isFullyLabelled)) {
            return nullptr;
        }
        ProgressObserver evaluationObserver([&](const Progress& progress) {
            reportProgress(std::lerp(startFraction, 1.0, progress.stageFraction), "evaluated " + progress.step);
        });
        evaluationObserver.onSkipped = [&](const std::string& message) {
            if (reportedErrors_.insert(message).second) {
                observer_.onInputSkipped(message);
            }
        };
        auto result = tryInvoke([&] {
            return Detector(state_.model).evaluate(request_.dataset, loadImage_, workers_, evaluationObserver);
        });
        if (!result) {
            evaluationObserver.onSkipped(result.error());
            return nullptr;
        }
        auto evaluation = std::make_shared<DetectorEvaluation>(std::move(*result));
        state_.record.results.push_back(std::make_shared<StageResult>(stage, evaluation->results));
        reportProgress(1, evaluation->results.formatSummary(), Activity::Results);
        return evaluation;
    }

    WarmStartState& warmStart_;
    TrainingSet& trainingSet_ = warmStart_.trainingSet;
    DetectorSnapshot& state_ = warmStart_.state;
    const DetectorRequest& request_;
    const DetectorOptions& options_ = request_.options;
    const ImageLoader& loadImage_;
    const Workers& workers_;
    Observer& observer_;
    Progress progress_{planStages(request_)};
    std::set<std::string> reportedErrors_;
};

DetectorTrainer::DetectorTrainer(ImageLoader loadImage) : loadImage_(std::move(loadImage)) {}

DetectorTrainer::~DetectorTrainer() = default;

std::shared_ptr<const DetectorSnapshot> DetectorTrainer::train(const DetectorRequest& request, const Workers& workers,
                                                               Observer& observer) {
    validateOptions(request.options);
    if (sizeOf(request.dataset.classes) > kMaxClassCount) {
        throw Error(std::format("{}: {} classes exceed the limit of {}", request.dataset.root.string(),
                                request.dataset.classes.size(), kMaxClassCount));
    }
    DetectorRequest resolvedRequest = request;
    DetectorOptions& options = resolvedRequest.options;
    if (std::exchange(options.pretrained.isAutomatic, false) && request.encoder && !options.usesPretrained()) {
        const auto select = [&] { return selectDescriptors(resolvedRequest, loadImage_, workers, observer); };
        selections_.getOrCompute(computeSelectionKey(resolvedRequest), select)->applyToOptions(options);
    }
    if (options.postprocessing.filterWeight < 0) {
        // The box scorer is a stronger first stage than the filters.
        options.postprocessing.filterWeight = options.usesTokenProposals() ? 0.7F : 0.5F;
    }
    return trainResolved(resolvedRequest, workers, observer);
}

std::shared_ptr<const DetectorSnapshot> DetectorTrainer::trainResolved(const DetectorRequest& request,
                                                                       const Workers& workers, Observer& observer) {
    // An interrupted run leaves the state inconsistent, so it is restored to warmStart_ only on success.
    std::unique_ptr<WarmStartState> warmStart = std::move(warmStart_);
    using enum DetectorOptions::Stage;
    Fingerprint key = computeFingerprint(
        computeStageKey(request.options, Filters), request.seed,
        request.options.usesPretrained() ? requireEncoder(request.encoder).weights().computeKey() : Fingerprint());
    key = request.isIncremental
              ? key.combine(computeStageKey(request.options, Rescorer))
              : computeFingerprint(key, computeDatasetKey(request.dataset), request.shouldEvaluateEachRound ? 1 : 0);
    if (!warmStart || warmStart->key != key || !warmStart->trainingSet.canUpdateTo(request.dataset)) {
        warmStart = std::make_unique<WarmStartState>(loadImage_);
        warmStart->key = key;
    }
    auto result = TrainingRun(*warmStart, request, loadImage_, workers, observer).runStages();
    warmStart_ = std::move(warmStart);
    return result;
}

} // namespace partscope
