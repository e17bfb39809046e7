#include "engine/hierarchy/trainer.h"

#include "engine/core/result.h"
#include "engine/core/text.h"
#include "engine/hierarchy/activation_cache.h"
#include "engine/hierarchy/descriptor_selection.h"
#include "engine/hierarchy/feature_store.h"
#include "engine/hierarchy/level_result.h"
#include "engine/hierarchy/node_calibration.h"
#include "engine/hierarchy/training_plan.h"

#include <set>

namespace partscope {
namespace {

using OptionStage = ClassifierOptions::Stage;

struct ClassState {
    /// The readable images from which the codebook is learned, and those against which the nodes are calibrated.
    std::vector<LabelledImage> images;
    std::vector<LabelledImage> negativeImages;
    std::shared_ptr<const TrainedClass> trainedClass;
};

} // namespace

struct ClassifierTrainer::WarmStartState {
    explicit WarmStartState(ImageLoader loadImage) : featureStore(std::move(loadImage)) {}

    FeatureStore featureStore;
    LruCache<AppearanceSpace> spaces;
    LruCache<TrainedClass> classes;
    ActivationCache activations;
    DescriptorSelector descriptorSelector;
};

/// One call of train(): Algorithm 1 for all classes, level by level, then section 5.
class ClassifierTrainer::TrainingRun {
public:
    TrainingRun(WarmStartState& warmStart, const ClassifierRequest& request, const Workers& workers, Observer& observer)
        : warmStart_(warmStart), request_(request), workers_(workers), observer_(observer) {
        state_.model.options = options_;
        state_.record.seed = request.seed;
    }

    std::shared_ptr<const ClassifierSnapshot> execute() {
        featureStore_.setOptions(options_);
        collectReadableClasses();
        prepareSpace();
        for (int level = 1; level <= options_.graph.levels; ++level) {
            const bool isLastLevel = level == options_.graph.levels;
            const bool shouldEvaluate = request_.evaluateEveryLevel && !isLastLevel;
            ++progress_.stageIndex;
            const double growthFraction = shouldEvaluate ? 0.45 : 1;
            for (int classIndex = 0; classIndex < sizeOf(classes_); ++classIndex) {
                setProgressRange(growthFraction * classIndex / sizeOf(classes_),
                                 growthFraction * (classIndex + 1) / sizeOf(classes_));
                growClass(classIndex, level);
            }
            if (shouldEvaluate || isLastLevel) {
                progress_.stageIndex += isLastLevel ? 1 : 0;
                setProgressRange(isLastLevel ? 0 : growthFraction, 1);
                trainAndEvaluateSvm(level);
            }
        }
        return std::make_shared<ClassifierSnapshot>(state_);
    }

private:
    /// Maps the progress of subsequent steps to [start, end] of the current stage.
    void setProgressRange(double start, double end) { progressRange_ = {start, end}; }

    void reportProgress(double fraction, std::string step, const std::function<void(ClassifierSnapshot&)>& update) {
        workers_.throwIfCancelled();
        progress_.stageFraction = std::lerp(progressRange_.first, progressRange_.second, fraction);
        progress_.step = std::move(step);
        observer_.onStepFinished(progress_, [&] {
            auto snapshot = std::make_shared<ClassifierSnapshot>(state_);
            update(*snapshot);
            return snapshot;
        });
    }

    void reportProgress(double fraction, std::string step, Activity activity = {}) {
        reportProgress(fraction, std::move(step), [&](ClassifierSnapshot& snapshot) { snapshot.activity = activity; });
    }

    /// Calls `consume(image, function(image))` for the first `remainingCount` readable images; reports unreadable ones.
    void forEachReadableImage(std::span<const LabelledImage> images, int remainingCount, const auto& function,
                              const auto& consume) {
        while (remainingCount > 0 && !images.empty()) {
            const auto batch = images.first(std::min(remainingCount, sizeOf(images)));
            images = images.subspan(batch.size());
            const auto processImage = [&](int i) { return tryInvoke([&] { return function(batch[i]); }); };
            workers_.mapInBatches(sizeOf(batch), processImage, [&](int i, auto result) {
                if (result) {
                    --remainingCount;
                    consume(batch[i], std::move(*result));
                } else if (unreadableKeys_.insert(batch[i].signature).second) {
                    observer_.onInputSkipped(result.error());
                }
            });
        }
    }

    /// Fills `classImages_` with the classes that have a readable image.
    void collectReadableClasses() {
        const ClassData& dataset = request_.dataset;
        const auto hashImage = [&](const LabelledImage& image) { return featureStore_.getContentHash(image); };
        for (int label = 0; label < sizeOf(dataset.classes); ++label) {
            ClassImages entry{dataset.classes[label],
                              shuffleClassImages(dataset.train, label, computeFingerprint(request_.seed))};
            labelToClassIndex_.push_back(-1);
            forEachReadableImage(entry.images, 1, hashImage, [&](const LabelledImage&, std::uint64_t) {
                labelToClassIndex_.back() = sizeOf(classImages_);
            });
            if (labelToClassIndex_.back() < 0) {
                observer_.onInputSkipped("class \"" + entry.name + "\" has no readable image");
            } else {
                std::erase_if(entry.images,
                              [&](const auto& image) { return unreadableKeys_.contains(image.signature); });
                classImages_.push_back(std::move(entry));
            }
        }
        if (classImages_.size() < 2) {
            throw Error(dataset.root.string() +
                        ": a classifier needs at least two classes with readable images, and there is " +
                        (classImages_.empty() ? "none" : "only \"" + classImages_.front().name + "\""));
        }
        classes_.resize(classImages_.size());
        graphKeys_.resize(classImages_.size());
    }

    void prepareSpace() {
        AppearanceSpace space = AppearanceSpace::create(options_, request_.encoder);
        const std::vector<LabelledImage> images = selectSpaceImages(classImages_, request_.seed);
        spaceKey_ = combineSignatures(computeFingerprint(computeStageKey(options_, OptionStage::Features),
                                                         space.extractor().computeCacheKey(), request_.seed),
                                      images);
        state_.model.space = *warmStart_.spaces.getOrCompute(spaceKey_, [&] {
            if (options_.usesProjections()) {
                space.fitProjections(sampleDescriptors(images, space.extractor()));
            }
            return space;
        });
        state_.model.weights =
            options_.usesPretrained() ? WeightsReference::fromEncoder(*request_.encoder) : WeightsReference();
        featureStore_.setSpace(state_.model.space, spaceKey_);
    }

    Matrix sampleDescriptors(const std::vector<LabelledImage>& images, const FeatureExtractor& extractor) {
        constexpr int kSampleCount = 16'000;
        Matrix samples;
        int processedCount = 0;
        const auto extractSample = [&](const LabelledImage& image) {
            const auto [pyramid, regions] = featureStore_.loadRegions(image);
            const auto frames =
                Random(request_.seed, image.name).sampleElements(regions, kSampleCount / sizeOf(images));
            return std::pair(Activity{Activity::Kind::Regions, 0, pyramid.image(), regions},
                             extractor.createSampler(pyramid)->describeRegions(frames));
        };
        const auto addSample = [&](const LabelledImage& image, std::pair<Activity, Matrix> sample) {
            auto& [activity, descriptors] = sample;
            samples.appendRows(descriptors);
            const std::string step = formatCount(sizeOf(activity.regions), "region") + " in " + image.name;
            reportProgress(++processedCount / (sizeOf(images) + 1.0), step, std::move(activity));
        };
        forEachReadableImage(images, sizeOf(images), extractSample, addSample);
        return samples;
    }

    /// The first `maxCount` readable images of `candidates`. Their features stay in `retainedFeatures_`.
    std::vector<LabelledImage> loadImages(const std::vector<LabelledImage>& candidates, int maxCount) {
        const int targetCount = std::min(maxCount, sizeOf(candidates));
        std::vector<LabelledImage> images;
        const auto loadFeatures = [&](const LabelledImage& image) { return featureStore_.getFeatures(image); };
        forEachReadableImage(candidates, targetCount, loadFeatures, [&](const auto& image, const auto& features) {
            images.push_back(image);
            retainedFeatures_[image.signature] = features;
            reportProgress(1.0 * sizeOf(images) / targetCount, "features of " + image.name);
        });
        return images;
    }

    void learnWords(int classIndex) {
        ClassState& state = classes_[classIndex];
        GraphKeys& keys = graphKeys_[classIndex];
        const auto [start, end] = progressRange_;
        setProgressRange(start, std::lerp(start, end, 0.5));
        state.images = loadImages(classImages_[classIndex].images, options_.codebook.maxImageCount);
        keys.codebook =
            combineSignatures(computeFingerprint(spaceKey_, computeStageKey(options_, OptionStage::Codebook),
                                                 classImages_[classIndex].name),
                              state.images);
        setProgressRange(progressRange_.second, std::lerp(start, end, 0.9));
        const auto codebook = warmStart_.classes.getOrCompute(
            keys.codebook, [&] { return learnCodebook(createTask(classIndex, sizeOf(state.images))); });

        setProgressRange(progressRange_.second, end);
        const auto negatives =
            selectNegativeImages(classImages_, classIndex, options_.graph.negativeImageCount, request_.seed);
        state.negativeImages = loadImages(negatives, sizeOf(negatives));
        keys.graph = keys.words = combineSignatures(keys.codebook.combine("negatives"), state.negativeImages);
        state.trainedClass = warmStart_.classes.getOrCompute(
            keys.words, [&] { return calibrateWords(createTask(classIndex, 0), *codebook); });
    }

    void growClass(int classIndex, int level) {
        ClassState& state = classes_[classIndex];
        if (level == 1) {
            learnWords(classIndex);
        } else {
            Fingerprint& key = graphKeys_[classIndex].graph;
            key = key.combine(computeStageKey(options_, OptionStage::Graph));
            state.trainedClass = warmStart_.classes.getOrCompute(key, [&] {
                return growLevel(createTask(classIndex, options_.graph.maxImageCount), *state.trainedClass, level);
            });
        }
        retainedFeatures_.clear();
        setSnapshotClass(state_, classIndex, state.trainedClass);
        const int nodeCount = sizeOf(state.trainedClass->graph.listLevelNodes(level));
        reportProgress(1,
                       classImages_[classIndex].name + ": " + formatCount(nodeCount, level == 1 ? "word" : "compound"),
                       Activity{level == 1 ? Activity::Kind::Codebook : Activity::Kind::Patches, classIndex});
    }

    /// The task has at most `maxImageCount` images of the class.
    ClassTask createTask(int classIndex, int maxImageCount) {
        const ClassState& state = classes_[classIndex];
        const std::string& name = classImages_[classIndex].name;
        const auto loadFeatures = [&](const std::vector<LabelledImage>& images, int maxCount) {
            return workers_.map(std::min(maxCount, sizeOf(images)), [&](int i) {
                const auto it = retainedFeatures_.find(images[i].signature);
                return it != retainedFeatures_.end() ? it->second : featureStore_.getFeatures(images[i]);
            });
        };
        const auto onStepFinished = [this, classIndex, name](double fraction, const std::string& step,
                                                             Activity activity,
                                                             const ClassTask::PreviewFactory& createPreview) {
            activity.graphIndex = classIndex;
            reportProgress(fraction, name + ": " + step, [&](ClassifierSnapshot& snapshot) {
                setSnapshotClass(snapshot, classIndex, std::make_shared<TrainedClass>(createPreview()));
                snapshot.activity = activity;
            });
        };
        return {name,
                loadFeatures(state.images, maxImageCount),
                loadFeatures(state.negativeImages, sizeOf(state.negativeImages)),
                state_.model.space,
                options_,
                workers_,
                computeFingerprint(request_.seed, name),
                onStepFinished};
    }

    /// Also clears the decision model, whose feature indices are invalid for the updated graph.
    static void setSnapshotClass(ClassifierSnapshot& snapshot, int classIndex,
                                 const std::shared_ptr<const TrainedClass>& trainedClass) {
        snapshot.model.graphs.resize(std::max(sizeOf(snapshot.model.graphs), classIndex + 1));
        snapshot.record.classes.resize(snapshot.model.graphs.size());
        snapshot.model.graphs[classIndex] = {trainedClass, &trainedClass->graph};
        snapshot.record.classes[classIndex] = trainedClass->record;
        snapshot.model.decision = {};
    }

    /// The graphs for scoring `image`. If its class's graph was learned from it, that graph has leave-one-out means.
    Graphs createImageGraphs(const LabelledImage& image) const {
        Graphs graphs = state_.model.graphs;
        const int classIndex = labelToClassIndex_[image.label];
        const std::vector<LabelledImage>& images = classes_[classIndex].images;
        if (const auto it = std::ranges::find(images, image.signature, &LabelledImage::signature); it != images.end()) {
            graphs[classIndex] = std::make_shared<ClassGraph>(
                classes_[classIndex].trainedClass->createLeaveOneOutGraph(it - images.begin()));
        }
        return graphs;
    }

    std::vector<float> computeActivations(const LabelledImage& image) const {
        // The features are worth caching if a later level will be evaluated on them.
        const bool shouldCache =
            request_.evaluateEveryLevel && state_.record.results.empty() && options_.graph.levels > 1;
        const auto loadFeatures = [&] { return featureStore_.getFeatures(image, shouldCache); };
        // The label determines which graph has leave-one-out means.
        const Fingerprint imageKey = image.signature.combine(classImages_[labelToClassIndex_[image.label]].name);
        return warmStart_.activations.computeActivations(
            {state_.model, createImageGraphs(image), graphKeys_, spaceKey_, activationsKey_, imageKey, loadFeatures},
            workers_);
    }

    /// Adds the content hashes of training images to `trainingHashes`, and omits held-out images that are among them.
    ActivationTable computeActivationTable(std::vector<LabelledImage> images, bool isHeldOut,
                                           std::set<std::uint64_t>& trainingHashes, int& processedCount,
                                           double totalCount) {
        std::erase_if(images, [&](const LabelledImage& image) { return labelToClassIndex_[image.label] < 0; });

        ActivationTable table;
        const auto compute = [&](const LabelledImage& image) { return computeActivations(image); };
        forEachReadableImage(images, sizeOf(images), compute, [&](const LabelledImage& image, const auto& z) {
            const std::uint64_t hash = featureStore_.getContentHash(image);
            if (!isHeldOut) {
                trainingHashes.insert(hash);
            } else if (trainingHashes.contains(hash)) {
                return;
            }
            table.names.push_back(image.name);
            table.labels.push_back(labelToClassIndex_[image.label]);
            table.activations.appendRow(z);
            reportProgress(0.97 * ++processedCount / totalCount, "activations of " + image.name);
        });
        return table;
    }

    void trainAndEvaluateSvm(int level) {
        int processedCount = 0;
        const ClassData& dataset = request_.dataset;
        const auto testImages = level == options_.graph.levels ? dataset.heldOut : subsampleHeldOut(dataset.heldOut);
        const double totalCount = sizeOf(dataset.train) + sizeOf(testImages);
        std::set<std::uint64_t> hashes;
        const ActivationTable training =
            computeActivationTable(dataset.train, false, hashes, processedCount, totalCount);
        const ActivationTable heldOut = computeActivationTable(testImages, true, hashes, processedCount, totalCount);
        state_.model.trainingImages = TrainingImageHashes::fromSet(hashes);
        const auto result = trainDecisionModel(state_.model.graphs, training.activations, training.labels, options_.svm,
                                               computeFingerprint(request_.seed), workers_);
        state_.model.decision = result.decision;
        state_.record.trainingImageCount = sizeOf(training.labels);
        state_.record.results.push_back(
            std::make_shared<LevelResult>(evaluateLevel(level, state_.model, result, training, heldOut)));
        reportProgress(1, "SVM on " + formatCount(sizeOf(result.decision.selectedIndices), "selected feature"),
                       Activity{Activity::Kind::Results});
    }

    WarmStartState& warmStart_;
    const ClassifierRequest& request_;
    const ClassifierOptions& options_ = request_.options;
    FeatureStore& featureStore_ = warmStart_.featureStore;
    const Workers& workers_;
    Observer& observer_;
    Progress progress_{planStages(request_)};
    std::pair<double, double> progressRange_{0, 1};
    std::set<Fingerprint> unreadableKeys_;
    Fingerprint spaceKey_;
    Fingerprint activationsKey_ = computeStageKey(options_, OptionStage::Activations);
    /// These have one element per class.
    std::vector<ClassImages> classImages_;
    std::vector<ClassState> classes_;
    std::vector<GraphKeys> graphKeys_;
    /// For each label of the dataset, its index in `classes_`, or -1.
    std::vector<int> labelToClassIndex_;
    /// The features of the current class by signature, in case they did not fit in the feature cache.
    std::map<Fingerprint, std::shared_ptr<const ImageFeatures>> retainedFeatures_;
    ClassifierSnapshot state_;
};

ClassifierTrainer::ClassifierTrainer(ImageLoader loadImage)
    : warmStart_(std::make_unique<WarmStartState>(std::move(loadImage))) {}

ClassifierTrainer::~ClassifierTrainer() = default;

std::shared_ptr<const ClassifierSnapshot> ClassifierTrainer::train(const ClassifierRequest& request,
                                                                   const Workers& workers, Observer& observer) {
    validateOptions(request.options);
    validateDatasetSize(request.dataset);
    ClassifierRequest resolvedRequest = request;
    resolvedRequest.options = warmStart_->descriptorSelector.resolveOptions(
        request, warmStart_->featureStore.imageLoader(), workers, observer);
    warmStart_->spaces.beginPinning();
    warmStart_->classes.beginPinning();
    warmStart_->activations.beginRun();
    auto result = TrainingRun(*warmStart_, resolvedRequest, workers, observer).execute();
    warmStart_->spaces.evictUnpinned();
    warmStart_->classes.evictUnpinned();
    warmStart_->activations.endRun();
    return result;
}

} // namespace partscope
