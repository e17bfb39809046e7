#include "engine/hierarchy/selection.h"

#include "engine/core/random.h"
#include "engine/hierarchy/bag.h"
#include "engine/numeric/statistics.h"

#include <ranges>

namespace partscope {
namespace {

constexpr int kFoldCount = 5;

/// Features of one kind, which are ranked together for selection and share one kernel weight.
struct FeatureGroup {
    std::vector<int> columns;
    /// Each feature's squared scale is proportional to variance^-standardisation. 0 for frequencies, where scaling
    /// would amplify the noise of rare words.
    double standardisation = 1;
    /// The weight of the group in the kernel.
    float weight = 1;
    /// If false, the group bypasses selection.
    bool isFiltered = true;
};

std::vector<FeatureGroup> createFeatureGroups(const Graphs& graphs, int columnCount,
                                              const ClassifierOptions::Svm& options) {
    FeatureGroup words;
    FeatureGroup compounds{.weight = options.compoundWeight, .isFiltered = options.selectsCompounds};
    FeatureGroup frequencies{.standardisation = 0};
    const std::vector<Feature> features = listFeatures(graphs);
    for (int column = 0; column < sizeOf(features); ++column) {
        const NodeId id = features[column].node;
        FeatureGroup& nodeGroup = graphs[id.graph]->isWord(id.node) ? words : compounds;
        if (isSelectable(features[column], graphs, options)) {
            (features[column].kind == Feature::Kind::Frequency ? frequencies : nodeGroup).columns.push_back(column);
        }
    }
    const std::vector textureColumns(std::from_range, std::views::iota(sizeOf(features), columnCount));
    std::vector<FeatureGroup> groups{
        words, compounds, frequencies, {textureColumns, 0.5, options.textureWeight, false}};
    for (FeatureGroup& group : groups) {
        truncate(group.columns, group.weight > 0 ? columnCount : 0);
    }
    return groups;
}

/// The selected features, centred and scaled so that each group adds about its weight to the kernel's diagonal.
struct FeatureSelection {
    /// The SVM parameters are not set.
    LinearDecisionModel decision;
    std::vector<float> scales;
    std::vector<float> fisherScores;

    Matrix transform(const Matrix& activations) const {
        Matrix inputs(activations.rows, sizeOf(scales));
        for (int r = 0; r < inputs.rows; ++r) {
            for (int i = 0; i < inputs.columns; ++i) {
                inputs(r, i) = decision.computeCentredFeature(activations.row(r), i) * scales[i];
            }
        }
        return inputs;
    }
};

FeatureSelection selectFeatures(Matrix activations, const std::vector<int>& labels,
                                const std::vector<FeatureGroup>& groups, float fraction, FeatureEncoding encoding) {
    std::vector<float> thresholds;
    if (encoding == FeatureEncoding::Counts) {
        thresholds = findBinaryThresholds(activations, labels);
        for (int r = 0; r < activations.rows; ++r) {
            std::ranges::transform(activations.row(r), thresholds, activations.row(r).begin(), std::greater());
        }
    }
    const std::vector<Moments> moments = computeColumnMoments(activations);
    FeatureSelection selection{.fisherScores = computeFisherScores(activations, labels)};
    LinearDecisionModel& decision = selection.decision;
    for (const FeatureGroup& group : groups) {
        std::vector<int> columns =
            gatherByIndex(group.columns, argsortDescending(gatherByIndex(selection.fisherScores, group.columns)));
        truncate(columns, static_cast<int>(std::ceil((group.isFiltered ? fraction : 1) * sizeOf(columns))));
        std::ranges::sort(columns);
        const auto getVariance = [&](int column) { return moments[column].variance(); };
        const double meanVariance = sumOf(columns, 1e-9, [&](int c) { return getVariance(c) / sizeOf(columns); });
        const auto computeGain = [&](int column) {
            return std::pow(getVariance(column) + 1e-3 * meanVariance, -group.standardisation);
        };
        const double totalVariance = sumOf(columns, 1e-6, [&](int c) { return computeGain(c) * getVariance(c); });
        for (const int column : columns) {
            decision.selectedIndices.push_back(column);
            decision.means.push_back(moments[column].mean());
            selection.scales.push_back(std::sqrt(group.weight * computeGain(column) / totalVariance));
        }
    }
    decision.thresholds = thresholds.empty() ? thresholds : gatherByIndex(thresholds, decision.selectedIndices);
    return selection;
}

Matrix computeGramMatrix(const Matrix& inputs, const Workers& workers) {
    constexpr int kBlockRows = 96;
    const QuantizedMatrix quantizedInputs(inputs);
    Matrix gram(inputs.rows, inputs.rows);
    workers.forEach((inputs.rows + kBlockRows - 1) / kBlockRows, [&](int blockIndex) {
        const int firstRow = blockIndex * kBlockRows;
        const Matrix block = inputs.sliceRows(firstRow, std::min(kBlockRows, inputs.rows - firstRow));
        std::ranges::copy(multiplyQuantized(block, quantizedInputs).values, &gram(firstRow, 0));
    });
    return gram;
}

struct SvmProblem {
    const Matrix& activations;
    const std::vector<int>& labels;
    int classCount;
    const std::vector<FeatureGroup>& groups;
    const ClassifierOptions::Svm& options;
    const Workers& workers;
};

/// Stratified folds. The only image of a class gets fold -1, so that every training split contains every class.
std::vector<int> assignFolds(const std::vector<int>& labels, Fingerprint seed) {
    std::vector<int> order = Random(seed, "folds").samplePermutation(sizeOf(labels));
    std::ranges::stable_sort(order, {}, [&](int sampleIndex) { return labels[sampleIndex]; });
    std::vector<int> folds(labels.size());
    for (int i = 0; i < sizeOf(order); ++i) {
        folds[order[i]] = std::ranges::count(labels, labels[order[i]]) > 1 ? i % kFoldCount : -1;
    }
    return folds;
}

/// Out-of-fold margins; feature selection and SVM training are repeated per fold. Zeros for images with fold -1.
Matrix crossValidate(const SvmProblem& problem, const std::vector<int>& folds, float selectionFraction) {
    const auto& [activations, labels, classCount, groups, options, workers] = problem;
    Matrix margins(activations.rows, classCount);
    for (int fold = 0; fold < kFoldCount; ++fold) {
        const std::vector<int> indices = filterIndices(sizeOf(folds), [&](int i) { return folds[i] != fold; });
        const auto selection = selectFeatures(activations.gatherRows(indices), gatherByIndex(labels, indices), groups,
                                              selectionFraction, options.encoding);
        const Matrix gram = computeGramMatrix(selection.transform(activations), workers);
        const DualSvm svm = trainSvm(gram, labels, indices, classCount, options.scheme, options.cost, workers);
        for (const int sampleIndex : filterIndices(sizeOf(folds), [&](int i) { return folds[i] == fold; })) {
            margins.setRow(sampleIndex, svm.computeClassMargins(gram.row(sampleIndex)));
        }
    }
    return margins;
}

/// Algorithm 2, with thresholds at the Fisher scores that select 1, 1/2, ..., 1/32 of the features.
float tuneSelectionFraction(const SvmProblem& problem, const std::vector<int>& folds) {
    constexpr std::array kFractions{1.F, 0.5F, 0.25F, 0.125F, 0.0625F, 0.03125F};
    const auto countCorrect = [&](float selectionFraction) {
        const Matrix margins = crossValidate(problem, folds, selectionFraction);
        return sizeOf(filterIndices(margins.rows, [&](int i) { return argmax(margins.row(i)) == problem.labels[i]; }));
    };
    return kFractions[argmax(mapToVector(kFractions, countCorrect))];
}

/// The fraction of the images that `margins` classifies correctly, smoothed so that close decisions count in part.
double computeSoftAccuracy(const Matrix& margins, const std::vector<int>& labels) {
    constexpr float kInverseTemperature = 15;
    return sumOf(std::views::iota(0, margins.rows), 0.0,
                 [&](int i) { return softmax(margins.row(i), kInverseTemperature)[labels[i]] / margins.rows; });
}

/// About 300 images, and up to 5 of each class if that is more.
std::vector<int> sampleValidationImages(const std::vector<int>& labels, int classCount, Fingerprint seed) {
    std::vector<int> remainingCounts(classCount, std::max(kFoldCount, 300 / classCount));
    return filterToVector(Random(seed, "validation").samplePermutation(sizeOf(labels)),
                          [&](int i) { return remainingCounts[labels[i]]-- > 0; });
}

/// All, a quarter or none of the texture weight. Compounds are excluded: they were fitted to these images, so they
/// would seem to make the texture unnecessary.
float selectTextureWeight(const Graphs& graphs, const SvmProblem& problem, float selectionFraction, Fingerprint seed) {
    const std::vector<int> indices = sampleValidationImages(problem.labels, problem.classCount, seed);
    const Matrix activations = problem.activations.gatherRows(indices);
    const std::vector<int> labels = gatherByIndex(problem.labels, indices);
    const std::vector<int> folds = assignFolds(labels, seed);
    const auto scoreWeight = [&](float weight) {
        ClassifierOptions::Svm options = problem.options;
        options.compoundWeight = 0;
        options.textureWeight = weight;
        const auto groups = createFeatureGroups(graphs, activations.columns, options);
        const SvmProblem trial{activations, labels, problem.classCount, groups, options, problem.workers};
        return computeSoftAccuracy(crossValidate(trial, folds, selectionFraction), labels);
    };
    const std::array weights{problem.options.textureWeight, problem.options.textureWeight / 4, 0.F};
    std::vector<double> scores = mapToVector(weights, scoreWeight);
    // Smaller gains are mostly noise, and following them loses accuracy on unseen images.
    constexpr double kMinGain = 0.03;
    scores.front() += kMinGain;
    return weights[argmax(scores)];
}

} // namespace

bool isSelectable(const Feature& feature, const Graphs& graphs, const ClassifierOptions::Svm& options) {
    const bool usesCounts = options.encoding == FeatureEncoding::Counts;
    if (feature.kind == Feature::Kind::Frequency) {
        return usesCounts || options.useFrequencies;
    }
    return !usesCounts || !graphs[feature.node.graph]->isWord(feature.node.node);
}

DecisionTrainingResult trainDecisionModel(const Graphs& graphs, const Matrix& activations,
                                          const std::vector<int>& labels, const ClassifierOptions::Svm& options,
                                          Fingerprint seed, const Workers& workers) {
    std::vector<FeatureGroup> groups = createFeatureGroups(graphs, activations.columns, options);
    const SvmProblem problem{activations, labels, sizeOf(graphs), groups, options, workers};
    const std::vector<int> folds = assignFolds(labels, seed);
    const float selectionFraction =
        options.selectionFraction > 0 ? options.selectionFraction : tuneSelectionFraction(problem, folds);
    if (options.validatesTexture && !groups.back().columns.empty()) {
        ClassifierOptions::Svm validatedOptions = options;
        validatedOptions.textureWeight = selectTextureWeight(graphs, problem, selectionFraction, seed);
        groups = createFeatureGroups(graphs, activations.columns, validatedOptions);
    }

    const FeatureSelection selection = selectFeatures(activations, labels, groups, selectionFraction, options.encoding);
    const Matrix inputs = selection.transform(activations);
    const DualSvm svm = trainSvm(computeGramMatrix(inputs, workers), labels, makeIndices(inputs.rows),
                                 problem.classCount, options.scheme, options.cost, workers);

    Matrix weights(sizeOf(svm.binarySvms), inputs.columns);
    workers.forEach(weights.rows, [&](int m) {
        for (int sampleIndex = 0; sampleIndex < inputs.rows; ++sampleIndex) {
            addScaled(weights.row(m), svm.coefficients(m, sampleIndex), inputs.row(sampleIndex));
        }
        std::ranges::transform(weights.row(m), selection.scales, weights.row(m).begin(), std::multiplies());
    });
    const Matrix margins = crossValidate(problem, folds, selectionFraction);
    DecisionTrainingResult result{selection.decision, selection.fisherScores};
    LinearDecisionModel& decision = result.decision;
    decision.binarySvms = svm.binarySvms;
    decision.inverseTemperature = fitInverseTemperature(margins, labels);
    const int nodeFeatureCount = inputs.columns - sizeOf(groups.back().columns);
    decision.weights = weights.sliceColumns(0, nodeFeatureCount);
    if (nodeFeatureCount < inputs.columns) {
        decision.textureWeights = weights.sliceColumns(nodeFeatureCount, inputs.columns - nodeFeatureCount);
        decision.textureMean.assign(decision.means.begin() + nodeFeatureCount, decision.means.end());
    }
    truncate(decision.selectedIndices, nodeFeatureCount);
    truncate(decision.means, nodeFeatureCount);
    for (int sampleIndex = 0; sampleIndex < margins.rows; ++sampleIndex) {
        result.outOfFoldProbabilities.appendRow(softmax(margins.row(sampleIndex), result.decision.inverseTemperature));
    }
    return result;
}

} // namespace partscope
