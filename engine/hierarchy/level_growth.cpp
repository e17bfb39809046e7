#include "engine/hierarchy/class_learning.h"

#include "engine/core/text.h"
#include "engine/hierarchy/activations.h"
#include "engine/hierarchy/adaptive_patch.h"
#include "engine/hierarchy/node_calibration.h"
#include "engine/hierarchy/relations.h"
#include "engine/numeric/statistics.h"

#include <format>

namespace partscope {
namespace {

constexpr int kMaxEmIterations = 15;

/// For each image, every node's belief.
using BeliefsByImage = std::vector<std::vector<Kde>>;

/// The inference of the previous level on a set of images.
struct LevelSample {
    BeliefsByImage beliefs;
    InstancesByImage instances;
};

/// The modes of the beliefs of `nodes` that are inside the image, with a log density above `minLogDensity` and a radius
/// above 2 pixels.
std::vector<NodeInstance> extractInstances(const std::vector<Kde>& beliefs, const std::vector<int>& nodes,
                                           float minLogDensity, Size imageSize) {
    constexpr int kInstancesPerNode = 5;
    std::vector<NodeInstance> instances;
    for (const int node : nodes) {
        std::vector<Kernel> kernels = beliefs[node].kernels;
        for (auto [kernel, logDensity] : std::views::zip(kernels, beliefs[node].computeCentreLogDensities())) {
            kernel.logHeight = logDensity;
        }
        for (const Kernel& mode : findDistinctModes(std::move(kernels), 2, kInstancesPerNode)) {
            const auto [x, y] = mode.frame.centre;
            const bool isInside = x >= 0 && y >= 0 && x <= imageSize.width && y <= imageSize.height;
            if (isInside && mode.logHeight > minLogDensity && mode.frame.radius() > 2) {
                instances.push_back({node, mode.frame});
            }
        }
    }
    return instances;
}

/// `getGraph(i)` returns the graph for images[i].
LevelSample inferLevel(const ClassTask& task, const FeatureList& images, const std::vector<int>& nodes,
                       const auto& getGraph) {
    // Calibration on negative images raises the beliefs of the class's own parts, but not of those that it shares.
    const float minLogDensity = task.negativeImages.empty() ? -1.5F : -0.5F;
    LevelSample sample{BeliefsByImage(images.size()), InstancesByImage(images.size())};
    task.workers.forEach(sizeOf(images), [&](int i) {
        const ClassGraph& graph = getGraph(i);
        const Observation observation{*images[i], task.space, task.options};
        sample.beliefs[i] = propagateUp(graph, ImageEvidence(observation, graph), task.options.beliefs, nodes);
        sample.instances[i] = extractInstances(sample.beliefs[i], nodes, minLogDensity, images[i]->source.size());
    });
    return sample;
}

/// In each image, the best fit of the children to `compound`, before its patch is evaluated.
std::vector<Peak> findProposalPeaks(const Compound& compound, const BeliefsByImage& beliefs,
                                    ClassifierOptions::Propagation options) {
    options.maxKernelCount = 1;
    options.bandwidth = Bandwidth::Exact;
    return mapToVector(beliefs, [&](const auto& nodes) { return findPeak(proposeCompound(compound, nodes, options)); });
}

/// Eq. 9 with its sign, for the class against the negative images.
float scoreAgainstNegatives(const ClassTask& task, const Compound& compound, const LevelSample& positives,
                            const LevelSample& negatives) {
    const auto computeMoments = [&](const LevelSample& sample) {
        Moments moments;
        for (const Peak& peak : findProposalPeaks(compound, sample.beliefs, task.options.beliefs)) {
            moments.add(std::max(peak.logDensity, kMinActivation));
        }
        return moments;
    };
    return computeSignedFisherScore(computeMoments(positives), computeMoments(negatives));
}

/// The images in which the children fit a relation best, and the compound's pose in each.
struct BestInstances {
    std::vector<int> imageIndices;
    std::vector<PatchInstance> patches;
};

BestInstances findBestInstances(const ClassTask& task, const Relation& relation, const BeliefsByImage& beliefs) {
    // A variance map needs several instances, even if fewer passed the threshold for co-occurrences.
    constexpr int kMinCount = 4;
    constexpr int kMaxCount = 20;
    ClassifierOptions::Propagation strictOptions = task.options.beliefs;
    strictOptions.outlierWeight = 1e-6F;
    const std::vector<Peak> peaks = findProposalPeaks(relation.compound, beliefs, strictOptions);
    BestInstances best{argsortDescending(mapToVector(peaks, &Peak::logDensity))};
    const auto hasBothChildren = [&](const Peak& peak) {
        return peak.logDensity > std::log(strictOptions.outlierWeight) / 2;
    };
    const int minCount = std::min(kMinCount, static_cast<int>(std::ranges::count_if(peaks, hasBothChildren)));
    truncate(best.imageIndices, std::clamp(relation.record.support, minCount, kMaxCount));
    best.patches =
        mapToVector(best.imageIndices, [&](int i) { return PatchInstance{&task.images[i]->source, peaks[i].frame}; });
    return best;
}

struct NewNode {
    Compound compound;
    AdaptivePatch patch;
    float offset = 0;
    /// One row for each image.
    Matrix leaveOneOutMeans;
};

Matrix computeLeaveOneOutPatchMeans(const ClassTask& task, const AdaptivePatch& patch,
                                    const std::vector<int>& imageIndices) {
    Matrix means(sizeOf(task.images), sizeOf(patch.mean));
    for (int imageIndex = 0; imageIndex < means.rows; ++imageIndex) {
        const auto others = filterIndices(sizeOf(imageIndices), [&](int i) { return imageIndices[i] != imageIndex; });
        const bool isExcluded =
            task.options.codebook.leaveOneOut && !others.empty() && others.size() < imageIndices.size();
        means.setRow(imageIndex,
                     isExcluded ? computeTrimmedMean(patch.descriptors.gatherRows(others), kTrimFraction) : patch.mean);
    }
    return means;
}

float calibrateNode(const ClassTask& task, const NewNode& node, const LevelSample& positives,
                    const LevelSample& negatives, float temperature) {
    const bool hasNegatives = !task.negativeImages.empty();
    const FeatureList& images = hasNegatives ? task.negativeImages : task.images;
    const BeliefsByImage& beliefs = (hasNegatives ? negatives : positives).beliefs;
    const auto createImage = [&](int i) {
        return CalibrationImage{images[i].get(), proposeCompound(node.compound, beliefs[i], task.options.beliefs),
                                hasNegatives ? std::span(node.patch.mean) : node.leaveOneOutMeans.row(i)};
    };
    return calibrateCompound(task, node.compound, node.patch.variance, temperature,
                             mapIndices(sizeOf(images), createImage));
}

/// Section 3.3.
void addNode(TrainedClass& trainedClass, NewNode node, int level, std::vector<Matrix>& leaveOneOutMeans) {
    node.compound.level = level;
    trainedClass.graph.compounds.push_back(std::move(node.compound));
    trainedClass.graph.means.appendRow(node.patch.mean);
    trainedClass.graph.variances.appendRow(node.patch.variance);
    trainedClass.graph.offsets.push_back(node.offset);
    trainedClass.record.compounds.push_back(std::make_shared<CompoundRecord>(std::move(node.patch.record)));
    for (int imageIndex = 0; imageIndex < sizeOf(leaveOneOutMeans); ++imageIndex) {
        leaveOneOutMeans[imageIndex].appendRow(node.leaveOneOutMeans.row(imageIndex));
    }
}

/// Algorithm 1, lines 6 to 11.
std::vector<Relation> findRelations(const ClassTask& task, const TrainedClass& trainedClass, int level,
                                    const LevelSample& positives, const LevelSample& negatives) {
    const int maxCount = std::max(1, task.options.graph.compoundCount >> (level - 2));
    RelationSearch search(positives.instances, negatives.instances, trainedClass.graph.nodeCount(), maxCount,
                          task.options.graph, task.workers);
    bool isImproving = search.pairCount() > 0;
    for (int iteration = 1; isImproving && iteration <= kMaxEmIterations; ++iteration) {
        isImproving = search.iterate();
        task.onStepFinished(0.3 + 0.1 * iteration / kMaxEmIterations,
                            std::format("EM iteration {} on {}", iteration, formatCount(search.pairCount(), "pair")),
                            {.kind = Activity::Kind::Relations, .relation = search.getTopPair()},
                            [&] { return trainedClass; });
    }
    return search.selectRelations([&](const Relation& relation) {
        return task.negativeImages.empty() ? relation.information
                                           : scoreAgainstNegatives(task, relation.compound, positives, negatives);
    });
}

} // namespace

TrainedClass growLevel(const ClassTask& task, TrainedClass trainedClass, int level) {
    const std::vector<int> childNodes = trainedClass.graph.listLevelNodes(level - 1);
    const LevelSample positives =
        inferLevel(task, task.images, childNodes, [&](int i) { return trainedClass.createLeaveOneOutGraph(i); });
    const LevelSample negatives = inferLevel(task, task.negativeImages, childNodes,
                                             [&](int /*imageIndex*/) -> const auto& { return trainedClass.graph; });
    const std::vector<Relation> relations = findRelations(task, trainedClass, level, positives, negatives);

    const auto instances = task.workers.map(
        sizeOf(relations), [&](int r) { return findBestInstances(task, relations[r], positives.beliefs); });
    const std::vector levelPatches(std::from_range,
                                   instances | std::views::transform(&BestInstances::patches) | std::views::join);
    const PatchSizeSearch sizeSearch(levelPatches, task.space, task.options.patch, task.workers);
    const float temperature = trainedClass.graph.temperature;
    const auto fitNode = [&](int r) {
        NewNode node{relations[r].compound, sizeSearch.fitAdaptivePatch(instances[r].patches)};
        node.compound.patchSize = node.patch.size;
        node.patch.record.relation = relations[r].record;
        node.leaveOneOutMeans = computeLeaveOneOutPatchMeans(task, node.patch, instances[r].imageIndices);
        node.offset = calibrateNode(task, node, positives, negatives, temperature);
        return node;
    };
    std::vector<Matrix> leaveOneOutMeans(task.images.size());
    task.workers.mapInBatches(sizeOf(relations), fitNode, [&](int r, NewNode node) {
        addNode(trainedClass, std::move(node), level, leaveOneOutMeans);
        task.onStepFinished(0.4 + 0.6 * (r + 1) / sizeOf(relations),
                            std::format("patch for compound {} of {}", r + 1, relations.size()),
                            {Activity::Kind::Patches}, [&] { return trainedClass; });
    });
    if (task.options.codebook.leaveOneOut) {
        trainedClass.leaveOneOutMeans.push_back(std::make_shared<std::vector<Matrix>>(std::move(leaveOneOutMeans)));
    }
    return trainedClass;
}

} // namespace partscope
