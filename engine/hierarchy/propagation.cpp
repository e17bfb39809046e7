#include "engine/hierarchy/propagation.h"

namespace partscope {
namespace {

using Options = ClassifierOptions::Propagation;

constexpr float kMaxOccludedLogDensity = -1;

/// The message from one child. Each kernel has the compound pose that this child predicts.
Kde computeChildMessage(const Compound& compound, int childIndex, const std::vector<Kde>& beliefs,
                        float outlierWeight) {
    const Kde& child = beliefs[compound.children[childIndex]];
    Kde message = computeMessage(child, compound.fromChild[childIndex], outlierWeight);
    const int componentCount = sizeOf(compound.fromChild[childIndex]);
    for (int k = 0; k < sizeOf(message.kernels); ++k) {
        AffineFrame& frame = message.kernels[k].frame;
        const Vec2 midpointOffset = frame.centre - child.kernels[k / componentCount].frame.centre;
        frame.pose = Mat2::similarity((childIndex == 0 ? 2.F : -2.F) * midpointOffset);
    }
    return message;
}

/// The message to one child, from the compound's `cavity`. Each kernel has the pose that it predicts for the child.
Kde computeParentMessage(const Compound& compound, int childIndex, const Kde& cavity, float outlierWeight) {
    Kde message = computeMessage(cavity, compound.toChild[childIndex], outlierWeight);
    const Vec2 midpointOffset = std::ranges::max(compound.fromChild[childIndex], {}, &Gaussian::weight).mean;
    const Mat2 toCompound = Mat2::similarity((childIndex == 0 ? 2.F : -2.F) * midpointOffset).inverse();
    for (Kernel& kernel : message.kernels) {
        kernel.frame.pose = kernel.frame.pose * toCompound;
    }
    return message;
}

/// The compound's pose, from the positions of both children.
Mat2 computeCompoundPose(const Kernel& first, const Kernel& second) {
    return Mat2::similarity(second.frame.toImage({0.5F, 0}) - first.frame.toImage({-0.5F, 0}));
}

Mat2 getFirstPose(const Kernel& kernel, const Kernel& /*fromParent*/) {
    return kernel.frame.pose;
}

/// Removes the floor: where no child is detected, there is no pose at which to evaluate the node's patch.
Kde toBelief(Kde product, const Options& options) {
    product.logFloor = kLogZero;
    truncateKernels(product, std::min(options.maxKernelCount, options.maxPatchCount));
    return options.bandwidth == Bandwidth::Neighbours ? resampleKde(product, options.maxKernelCount, Random("resample"))
                                                      : product;
}

Kde multiplyMessages(Kde belief, const std::vector<Kde>& messages, const Options& options) {
    for (const Kde& message : messages) {
        belief = multiplyKdes(std::move(belief), message, options.maxKernelCount, getFirstPose);
    }
    return belief;
}

} // namespace

Kde computeMessage(const Kde& belief, const GaussianMixture& conditional, float outlierWeight) {
    const Mat2 nominalCovariance = Mat2::scaling(kObservationDeviation * kObservationDeviation);
    float nominalHeight = 0;
    for (const Gaussian& component : conditional) {
        nominalHeight = std::max(nominalHeight, component.weight * nominalCovariance.scale() /
                                                    (nominalCovariance + component.covariance).scale());
    }
    const float gain = (1 - outlierWeight) / nominalHeight;

    Kde message{{}, std::log(outlierWeight)};
    message.kernels.reserve(belief.kernels.size() * conditional.size());
    for (const auto& [frame, childCovariance, childLogHeight] : belief.kernels) {
        for (const Gaussian& component : conditional) {
            const Mat2 covariance = childCovariance + frame.pose.transformCovariance(component.covariance);
            const float heightRatio = childCovariance.scale() / covariance.scale();
            const float logHeight = childLogHeight + std::log(gain * component.weight * heightRatio);
            message.kernels.push_back({{frame.toImage(component.mean), frame.pose}, covariance, logHeight});
        }
    }
    return message;
}

Kde proposeCompound(const Compound& compound, const std::vector<Kde>& beliefs, const Options& options) {
    const auto getMessage = [&](int i) { return computeChildMessage(compound, i, beliefs, options.outlierWeight); };
    return toBelief(
        multiplyKdes(getMessage(0), getMessage(1), options.maxKernelCount, computeCompoundPose, options.poseDeviation),
        options);
}

std::vector<Kde> propagateUp(const ClassGraph& graph, const Evidence& evidence, const Options& options,
                             const std::vector<int>& requestedNodes) {
    const std::vector<int> requiredNodes = graph.collectDescendants(requestedNodes);
    std::vector<Kde> beliefs(graph.nodeCount());
    for (int level = 1; level <= graph.levelCount(); ++level) {
        const auto nodes = filterToVector(requiredNodes, [&](int node) { return graph.getLevel(node) == level; });
        std::vector<Kde> levelBeliefs;
        if (level == 1) {
            levelBeliefs = evidence.computeWordPotentials(nodes, options.maxKernelCount);
        } else {
            for (const int node : nodes) {
                levelBeliefs.push_back(proposeCompound(graph.getCompound(node), beliefs, options));
            }
            evidence.applyPotentials(nodes, levelBeliefs);
        }
        for (int i = 0; i < sizeOf(nodes); ++i) {
            beliefs[nodes[i]] = std::move(levelBeliefs[i]);
        }
    }
    return beliefs;
}

std::vector<Kde> propagateDown(const ClassGraph& graph, const Evidence& evidence, const Options& options,
                               const std::vector<Kde>& beliefs) {
    std::vector<std::vector<Kde>> parentMessages(graph.nodeCount());
    for (int level = graph.levelCount(); level > 1; --level) {
        const std::vector<int> nodes = graph.listLevelNodes(level);
        for (const int childIndex : {0, 1}) {
            // A compound's cavity: the product of the other child's message, its potential and its parents' messages.
            std::vector<Kde> cavities = mapToVector(nodes, [&](int node) {
                const Compound& compound = graph.getCompound(node);
                return toBelief(computeChildMessage(compound, 1 - childIndex, beliefs, options.outlierWeight), options);
            });
            evidence.applyPotentials(nodes, cavities);
            for (int i = 0; i < sizeOf(nodes); ++i) {
                const Compound& compound = graph.getCompound(nodes[i]);
                const Kde cavity = multiplyMessages(std::move(cavities[i]), parentMessages[nodes[i]], options);
                parentMessages[compound.children[childIndex]].push_back(
                    computeParentMessage(compound, childIndex, cavity, options.outlierWeight));
            }
        }
    }
    const auto computeMarginal = [&](int node) {
        // An occluded word has no kernel at its position, so only a floor lets its parents locate it. A compound is
        // proposed by its other child, and a detected word would only be drawn to a worse position.
        const bool mayBeOccluded = graph.isWord(node) && !parentMessages[node].empty() &&
                                   findPeak(beliefs[node]).logDensity < kMaxOccludedLogDensity;
        const float logFloor = mayBeOccluded ? std::log(options.occlusionWeight) : kLogZero;
        return Kde{multiplyMessages({beliefs[node].kernels, logFloor}, parentMessages[node], options).kernels};
    };
    return mapIndices(graph.nodeCount(), computeMarginal);
}

} // namespace partscope
