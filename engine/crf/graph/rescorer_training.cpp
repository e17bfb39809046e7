#include "engine/crf/graph/rescorer_training.h"

#include "engine/core/random.h"
#include "engine/core/text.h"
#include "engine/crf/graph/calibration.h"
#include "engine/crf/graph/kernel_training.h"

#include <map>

namespace partscope {
namespace {

/// The training data of one class, with the cross-validated outputs of its node SVMs.
struct ClassTraining {
    ClassSample sample;
    SvmProblem problem;
    /// Has one column per candidate of `sample`. Empty if the class cannot be trained.
    CrfInputs heldOutInputs;
    std::vector<float> filterScores;
};

/// Selects the hardest negatives, and weighted samples of the positives and of the remaining negatives, from the
/// candidates. Sets their `weights`.
std::vector<int> selectCrfWindows(const ClassTraining& training, std::vector<float>& weights) {
    constexpr int kMaxGroupSize = 200;
    constexpr float kMinAbsTarget = 0.3F;
    const std::vector<float>& targets = training.problem.targets;
    const int candidateCount = training.problem.canCrossValidate() ? sizeOf(training.filterScores) : 0;
    std::vector<int> negatives = filterIndices(candidateCount, [&](int i) { return targets[i] < -kMinAbsTarget; });
    std::ranges::stable_sort(negatives, std::greater(),
                             [&](int i) { return training.heldOutInputs.back()(0, i) + training.filterScores[i]; });
    const auto easyBegin = negatives.begin() + std::min(kMaxGroupSize, sizeOf(negatives));
    Random random("crf");
    std::vector<int> indices;
    for (const std::vector<int>& group :
         {filterIndices(candidateCount, [&](int i) { return targets[i] > kMinAbsTarget; }),
          std::vector(negatives.begin(), easyBegin), std::vector(easyBegin, negatives.end())}) {
        for (const int i : random.sampleElements(group, kMaxGroupSize)) {
            indices.push_back(i);
            weights[i] = std::max(1.F, 1.F * sizeOf(group) / kMaxGroupSize);
        }
    }
    return indices;
}

CrfModel createPriorCrf(int nodeCount, const DetectorOptions& options) {
    return createStarCrf(nodeCount, Rescorer::kLogOddsPerMargin * (1 - options.postprocessing.filterWeight),
                         mapToVector(listDescriptorFamilies(options), &DescriptorFamily::priorWeight));
}

CrfTrainer createCrfTrainer(const ClassTraining& training, const DetectorOptions& options) {
    const float filterWeight = options.postprocessing.filterWeight;
    LabelledWindows windows{training.heldOutInputs};
    for (int i = 0; i < sizeOf(training.filterScores); ++i) {
        windows.labels.push_back(training.problem.targets[i] > 0 ? 1 : -1);
        windows.offsets.push_back(Rescorer::kLogOddsPerMargin * filterWeight * training.filterScores[i]);
    }
    windows.weights.resize(windows.labels.size());
    // With all weight on the filter, there is nothing for the CRF to fit.
    const std::vector<int> indices =
        filterWeight < 1 ? selectCrfWindows(training, windows.weights) : std::vector<int>();
    return {createPriorCrf(sizeOf(windows.inputs), options), windows.selectWindows(indices),
            mapToVector(indices, [&](int i) { return training.problem.folds[i] == 0; }), options.crf.sparsity};
}

std::vector<CalibrationSample> scoreHeldOutCandidates(const DetectorModel& model,
                                                      const std::vector<ClassTraining>& trainings) {
    std::vector<CalibrationSample> samples;
    for (int c = 0; c < sizeOf(trainings); ++c) {
        const auto& [sample, problem, inputs, filterScores] = trainings[c];
        const auto logOdds =
            model.hasCrf(c) ? model.rescorer->inferLogOdds(model.rescorer->crfs[c], inputs) : std::vector<float>();
        for (int i = 0; i < sizeOf(filterScores); ++i) {
            const float margin = model.hasCrf(c) ? model.computeMargin({filterScores[i], logOdds[i]}) : filterScores[i];
            samples.push_back({c, sample.windowIndices[i], margin, sample.candidateWeights[i]});
        }
    }
    return samples;
}

/// DetectorSnapshot::heldOutScores. The CRFs have their prior weights, because the fitted ones have seen the labels.
std::vector<double> scoreNodeWeights(const DetectorSnapshot& state, const WindowPool& pool,
                                     const std::vector<ClassTraining>& trainings) {
    DetectorModel model = state.model;
    const std::vector<int> objectCounts = mapToVector(state.record.classes, &DetectorClassRecord::boxCount);
    return mapIndices(listDescriptorFamilies(model.options).size() > 1 ? sizeOf(kScoredNodeWeights) : 0, [&](int i) {
        model.options.pretrained.nodeWeight = kScoredNodeWeights[i];
        Rescorer rescorer = *model.rescorer;
        for (CrfModel& crf : rescorer.crfs) {
            crf = crf.w.empty() ? crf : createPriorCrf(sizeOf(crf.w), model.options);
        }
        model.rescorer = std::make_shared<Rescorer>(std::move(rescorer));
        return computeHeldOutScore(pool, scoreHeldOutCandidates(model, trainings), objectCounts, model.options);
    });
}

/// Trains the node SVMs and the box regressors, and sets the `heldOutInputs` of each class that has both labels.
KernelModels trainKernelModels(const WindowPool& pool, const Rescorer& rescorer, const DetectorOptions& options,
                               std::vector<ClassTraining>& trainings, const Workers& workers,
                               const std::function<void(int classIndex)>& onClassTrained) {
    const int nodeCount = sizeOf(rescorer.nodes);
    KernelModels models{
        fitNodeSubspaces(pool, rescorer.nodes, rescorer.featureSpace.createLayout(options), options, workers)};
    const WindowPoints points = projectPool(pool, models.subspaces, workers);
    models.nodeSvms.resize(trainings.size());
    const int subspaceCount = sizeOf(models.subspaces);
    std::vector<std::pair<int, int>> tasks;
    for (int c = 0; c < sizeOf(trainings); ++c) {
        for (int s = 0; s < subspaceCount && trainings[c].problem.hasBothLabels(); ++s) {
            tasks.emplace_back(c, s);
        }
    }
    const auto fitTask = [&](int t) {
        return fitNodeSvm(trainings[tasks[t].first].problem, points[tasks[t].second], options.svms.cost);
    };
    workers.mapInBatches(sizeOf(tasks), fitTask, [&](int t, SvmFit fit) {
        const auto [c, s] = tasks[t];
        models.nodeSvms[c].push_back({s % nodeCount, s, std::move(fit.machine)});
        const std::size_t candidateCount = trainings[c].filterScores.size();
        CrfInputs& inputs = trainings[c].heldOutInputs;
        inputs.resize(nodeCount);
        inputs[s % nodeCount].appendRow(std::span(fit.heldOutMargins).first(candidateCount));
        if (s + 1 == subspaceCount) {
            std::ranges::for_each(inputs, [&](Matrix& rows) { rows.appendRow(std::vector(candidateCount, 1.F)); });
            onClassTrained(c);
        }
    });
    if (options.usesRegression()) {
        // The global node of the family with the higher weight.
        const int s =
            nodeCount * (1 + argmax(mapToVector(listDescriptorFamilies(options), &DescriptorFamily::priorWeight))) - 1;
        models.boxRegressors = fitBoxRegressors(pool, points[s], s, sizeOf(trainings), workers);
    }
    return models;
}

} // namespace

void RescorerTrainer::trainRescorer(DetectorSnapshot& state, int objectCount, const Workers& workers,
                                    const ProgressCallback& onStep) {
    std::vector<ClassSample> samples = pool_.selectSamples();
    const std::vector<int> folds = assignFolds(pool_);
    const int classCount = sizeOf(samples);
    std::vector<ClassTraining> trainings = mapIndices(classCount, [&](int c) {
        const auto getFilterScore = [&](int i) {
            return pool_.windows()[samples[c].windowIndices[i]].candidate.getFilterScore(c);
        };
        return ClassTraining{samples[c],
                             {pool_, folds, samples[c], c},
                             {},
                             mapIndices(sizeOf(samples[c].candidateWeights), getFilterScore)};
    });
    onStep(Phase::Svms, 0.1, "collected " + formatCount(sizeOf(folds), "window"));

    Rescorer rescorer{featureSpace_, createNodes(featureSpace_.createLayout(options_), options_), nullptr,
                      std::vector<CrfModel>(classCount)};
    rescorer.kernels =
        std::make_shared<KernelModels>(trainKernelModels(pool_, rescorer, options_, trainings, workers, [&](int c) {
            onStep(Phase::Svms, 0.2 + 0.8 * (c + 1) / classCount,
                   state.model.classes[c] + ": " +
                       formatCount(sizeOf(rescorer.nodes) * sizeOf(listDescriptorFamilies(options_)), "node SVM"));
        }));

    const std::vector<int> classIndices =
        filterIndices(classCount, [&](int c) { return !trainings[c].heldOutInputs.empty(); });
    std::vector<CrfTrainer> trainers =
        mapToVector(classIndices, [&](int c) { return createCrfTrainer(trainings[c], options_); });
    for (DetectorClassRecord& record : state.record.classes) {
        record.topology.clear();
    }
    const int roundCount = options_.crf.hasLocalNodes ? options_.crf.roundCount : 0;
    for (int round = 0; round <= roundCount; ++round) {
        workers.forEach(sizeOf(trainers), [&](int t) {
            state.record.classes[classIndices[t]].topology.push_back(round == 0 ? trainers[t].fitWeights()
                                                                                : trainers[t].growTopology());
            rescorer.crfs[classIndices[t]] = trainers[t].crf();
        });
        state.model.rescorer = std::make_shared<Rescorer>(rescorer);
        onStep(Phase::Topology, (round + 1.0) / (roundCount + 2),
               round == 0 ? "weights of the star" : "edges, round " + std::to_string(round));
    }
    state.model.calibration =
        fitCalibration(pool_, scoreHeldOutCandidates(state.model, trainings), objectCount, options_);
    state.heldOutScores = scoreNodeWeights(state, pool_, trainings);
}

} // namespace partscope
