#include "engine/hierarchy/image_evidence.h"

#include "engine/features/handcrafted/patch.h"

namespace partscope {
namespace {

/// The indices of the `count` largest values, in unspecified order.
std::vector<int> findTopIndices(std::span<const float> values, int count) {
    // The count-th largest block maximum is a cheap lower bound that few values exceed.
    constexpr int kBlockCount = 64;
    float lowerBound = std::numeric_limits<float>::lowest();
    if (count <= kBlockCount) {
        std::array<float, kBlockCount> maxima{};
        maxima.fill(lowerBound);
        for (std::size_t first = 0; first + kBlockCount <= values.size(); first += kBlockCount) {
            for (int i = 0; i < kBlockCount; ++i) {
                maxima[i] = maxima[i] > values[first + i] ? maxima[i] : values[first + i];
            }
        }
        std::ranges::nth_element(maxima, maxima.begin() + count - 1, std::greater());
        lowerBound = maxima[count - 1];
    }
    std::vector<int> topIndices = filterIndices(sizeOf(values), [&](int i) { return values[i] >= lowerBound; });
    if (sizeOf(topIndices) > count) {
        std::ranges::nth_element(topIndices, topIndices.begin() + count, std::greater(),
                                 [&](int i) { return std::pair(values[i], -i); });
        topIndices.resize(count);
    }
    return topIndices;
}

} // namespace

Templates createTemplates(const AppearanceSpace& space, const ClassGraph& graph, const std::vector<int>& nodes) {
    const Matrix variances = space.metric == SimilarityMetric::Cosine ? Matrix() : graph.variances.gatherRows(nodes);
    return space.createTemplates(graph.means.gatherRows(nodes), variances);
}

BestMatches Observation::matchWords(const ClassGraph& graph) const {
    const Templates templates = createTemplates(space, graph, makeIndices(graph.wordCount));
    return findBestMatches(templates.rows, templates.biases, quantizedDescriptors);
}

AffineFrame computePatchFrame(const ImagePyramid& pyramid, const AffineFrame& baseFrame, Vec2 size, PatchAxis axis) {
    AffineFrame frame = baseFrame;
    if (axis == PatchAxis::Gradient) {
        const float meanRadius = (size.x + size.y) / 4;
        frame.pose = (1 / meanRadius) * alignToDominantGradient(pyramid, {frame.centre, meanRadius * frame.pose}).pose;
    }
    return {frame.centre, frame.pose * Mat2::diagonal(size.x / 2, size.y / 2)};
}

std::vector<Kde> ImageEvidence::computeWordPotentials(const std::vector<int>& words, int maxKernelCount) const {
    const Templates templates = createTemplates(observation_.space, graph_, words);
    const Matrix similarities = multiplyQuantized(templates.rows, templates.biases, observation_.quantizedDescriptors);
    const Mat2 covariance = Mat2::scaling(kObservationDeviation * kObservationDeviation);
    return mapIndices(sizeOf(words), [&](int w) {
        auto kernels = mapToVector(findTopIndices(similarities.row(w), 2 * maxKernelCount + 4), [&](int regionIndex) {
            const AffineFrame& frame = observation_.features.regions[regionIndex];
            const float logWeight = graph_.computeLogWeight(words[w], similarities(w, regionIndex));
            return Kernel{frame, frame.pose.transformCovariance(covariance), logWeight};
        });
        // Eq. 4 is a maximum of kernels. A sum of nearly disjoint kernels approximates it, with a closed-form product.
        return Kde{findDistinctModes(std::move(kernels), 2, maxKernelCount)};
    });
}

void ImageEvidence::applyPotentials(const std::vector<int>& compounds, std::vector<Kde>& proposals) const {
    const FeatureSource& source = observation_.features.source;
    // Samples of one kernel are consecutive and have the same pose, so they share a patch.
    const auto needsPatch = [](const std::vector<Kernel>& kernels, int k) {
        return k == 0 || kernels[k].frame.pose != kernels[k - 1].frame.pose ||
               (kernels[k].frame.centre - kernels[k - 1].frame.centre).length() > kernels[k].frame.radius();
    };
    std::vector<AffineFrame> patchFrames;
    for (const auto& [node, proposal] : std::views::zip(compounds, proposals)) {
        for (int k = 0; k < sizeOf(proposal.kernels); ++k) {
            if (needsPatch(proposal.kernels, k)) {
                patchFrames.push_back(computePatchFrame(source.pyramid(), proposal.kernels[k].frame,
                                                        graph_.getCompound(node).patchSize,
                                                        observation_.options.patch.axis));
            }
        }
    }
    const Matrix descriptors = observation_.space.computeDescriptors(source, patchFrames);
    const Templates templates = createTemplates(observation_.space, graph_, compounds);
    for (int c = 0, patchIndex = 0; c < sizeOf(compounds); ++c) {
        float logWeight = 0;
        for (int k = 0; k < sizeOf(proposals[c].kernels); ++k) {
            if (needsPatch(proposals[c].kernels, k)) {
                logWeight = graph_.computeLogWeight(compounds[c],
                                                    templates.computeSimilarity(c, descriptors.row(patchIndex++)));
            }
            proposals[c].kernels[k].logHeight += logWeight;
        }
    }
}

} // namespace partscope
