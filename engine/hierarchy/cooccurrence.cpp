#include "engine/hierarchy/cooccurrence.h"

#include "engine/core/sequences.h"

#include <ranges>
#include <span>
#include <utility>

namespace partscope {
namespace {

float computeArea(const AffineFrame& frame) {
    return std::abs(frame.pose.determinant());
}

/// The local coordinate system and the neighbourhood of one instance.
class ReferenceFrame {
public:
    ReferenceFrame(const AffineFrame& frame, Neighbourhood neighbourhood)
        : centre_(frame.centre), inversePose_(frame.pose.inverse()), area_(computeArea(frame)),
          neighbourhood_(neighbourhood) {}

    Vec2 toLocal(Vec2 point) const { return inversePose_ * (point - centre_); }
    /// True if `offset` is inside the annulus and the radius ratio is in [0.5, 2). Branchless.
    bool isNeighbour(Vec2 offset, float area) const {
        const auto isInRange = [](float low, float value, float high) {
            return static_cast<int>(low <= value) & static_cast<int>(value < high);
        };
        const auto [minRadius, maxRadius] = neighbourhood_;
        return (isInRange(minRadius * minRadius, offset.squaredLength(), maxRadius * maxRadius) &
                isInRange(area_ / 4, area, 4 * area_)) != 0;
    }

private:
    Vec2 centre_;
    Mat2 inversePose_;
    float area_;
    Neighbourhood neighbourhood_;
};

std::span<const NodeInstance> findInstances(int nodeIndex, const std::vector<NodeInstance>& instances) {
    return std::ranges::equal_range(instances, nodeIndex, {}, &NodeInstance::nodeIndex);
}

constexpr int kGridSize = 8;
/// For each cell of a grid over the neighbourhood: the number of images that voted, and the 1-based index of the last.
struct OffsetHistogram {
    std::array<std::uint8_t, kGridSize * kGridSize> imageCounts{};
    std::array<std::uint8_t, kGridSize * kGridSize> lastImageIds{};
};

/// The instances of one image as a structure of arrays, so that loops vectorise.
struct InstanceArrays {
    std::vector<float> xs;
    std::vector<float> ys;
    std::vector<float> areas;

    explicit InstanceArrays(const std::vector<NodeInstance>& instances) {
        for (const auto& [nodeIndex, frame] : instances) {
            xs.push_back(frame.centre.x);
            ys.push_back(frame.centre.y);
            areas.push_back(computeArea(frame));
        }
    }
};

/// `negativeWeight` scales the counts of `negatives` to the image count of `positives`.
float computeExcessSupport(const OffsetHistogram& positives, const OffsetHistogram& negatives, float negativeWeight) {
    constexpr int kRingCount = kGridSize / 2;
    std::array<float, kRingCount> maxCounts{};
    std::array<float, kRingCount> totalCounts{};
    for (int cellIndex = 0; cellIndex < kGridSize * kGridSize; ++cellIndex) {
        const auto [row, column] = std::div(cellIndex, kGridSize);
        const int ringIndex = std::max(std::abs(2 * column + 1 - kGridSize), std::abs(2 * row + 1 - kGridSize)) / 2;
        const float count =
            std::max(0.F, positives.imageCounts[cellIndex] - negativeWeight * negatives.imageCounts[cellIndex]);
        maxCounts[ringIndex] = std::max(maxCounts[ringIndex], count);
        totalCounts[ringIndex] += count;
    }
    float excessSupport = 0;
    for (int ringIndex = 0; ringIndex < kRingCount; ++ringIndex) {
        const float backgroundMean = (totalCounts[ringIndex] - maxCounts[ringIndex]) / (8 * ringIndex + 3);
        excessSupport = std::max(excessSupport, maxCounts[ringIndex] - backgroundMean);
    }
    return excessSupport;
}

/// Writes the grid cell index of each instance, or -1 if it is not a neighbour.
void findCells(ReferenceFrame origin, const InstanceArrays& instances, float maxRadius, std::vector<int>& cellIndices) {
    const float cellsPerUnit = (kGridSize / 2.F - 1e-3F) / maxRadius;
    cellIndices.resize(instances.xs.size());
    for (std::size_t i = 0; i < instances.xs.size(); ++i) {
        const Vec2 offset = origin.toLocal({instances.xs[i], instances.ys[i]});
        const auto mask = static_cast<float>(origin.isNeighbour(offset, instances.areas[i]));
        const auto toGridIndex = [&](float x) { return static_cast<int>(mask * (x * cellsPerUnit + kGridSize / 2.F)); };
        cellIndices[i] = toGridIndex(offset.y) * kGridSize + toGridIndex(offset.x) + static_cast<int>(mask) - 1;
    }
}

/// For each node, its offsets from the instances of `firstNode`. Empty if there are no such instances.
std::vector<OffsetHistogram> countOffsets(int firstNode, const InstancesByImage& instances,
                                          const std::vector<InstanceArrays>& arrays, int nodeCount,
                                          Neighbourhood neighbourhood) {
    std::vector<OffsetHistogram> histograms;
    std::vector<int> cellIndices;
    std::vector<int> neighbours;
    for (int imageIndex = 0; imageIndex < sizeOf(instances); ++imageIndex) {
        for (const NodeInstance& reference : findInstances(firstNode, instances[imageIndex])) {
            histograms.resize(nodeCount);
            findCells({reference.frame, neighbourhood}, arrays[imageIndex], neighbourhood.maxRadius, cellIndices);
            neighbours.resize(cellIndices.size());
            int count = 0;
            for (int i = 0, end = sizeOf(cellIndices); i < end; ++i) {
                neighbours[count] = i;
                count += cellIndices[i] >= 0 ? 1 : 0;
            }
            const auto imageId = static_cast<std::uint8_t>(imageIndex + 1);
            for (const int i : std::span(neighbours).first(count)) {
                OffsetHistogram& histogram = histograms[instances[imageIndex][i].nodeIndex];
                histogram.imageCounts[cellIndices[i]] +=
                    std::exchange(histogram.lastImageIds[cellIndices[i]], imageId) != imageId ? 1 : 0;
            }
        }
    }
    return histograms;
}

} // namespace

std::vector<CorrelatedPair> findCorrelatedPairs(const InstancesByImage& instances,
                                                const InstancesByImage& negativeInstances, int nodeCount,
                                                Neighbourhood neighbourhood, const Workers& workers) {
    const std::vector<InstanceArrays> arrays(instances.begin(), instances.end());
    const std::vector<InstanceArrays> negativeArrays(negativeInstances.begin(), negativeInstances.end());
    const float negativeWeight = 1.F * sizeOf(instances) / std::max(1, sizeOf(negativeInstances));
    const auto pairsByNode = workers.map(nodeCount, [&](int firstNode) {
        const auto positives = countOffsets(firstNode, instances, arrays, nodeCount, neighbourhood);
        auto negatives = countOffsets(firstNode, negativeInstances, negativeArrays, nodeCount, neighbourhood);
        negatives.resize(positives.size());
        std::vector<CorrelatedPair> pairs;
        for (int secondNode = 0; secondNode < sizeOf(positives); ++secondNode) {
            if (const float support =
                    computeExcessSupport(positives[secondNode], negatives[secondNode], negativeWeight);
                support > 0) {
                pairs.push_back({{firstNode, secondNode}, support});
            }
        }
        return pairs;
    });
    std::vector result(std::from_range, pairsByNode | std::views::join);
    std::ranges::stable_sort(result, std::greater(), &CorrelatedPair::excessSupport);
    return result;
}

std::vector<Cooccurrence> findCooccurrences(std::array<int, 2> nodes, const InstancesByImage& instances,
                                            Neighbourhood neighbourhood) {
    std::vector<Cooccurrence> result;
    for (int imageIndex = 0; imageIndex < sizeOf(instances); ++imageIndex) {
        for (const NodeInstance& firstInstance : findInstances(nodes[0], instances[imageIndex])) {
            const ReferenceFrame origin(firstInstance.frame, neighbourhood);
            for (const NodeInstance& secondInstance : findInstances(nodes[1], instances[imageIndex])) {
                if (const Vec2 offset = origin.toLocal(secondInstance.frame.centre);
                    origin.isNeighbour(offset, computeArea(secondInstance.frame))) {
                    result.push_back({imageIndex, offset, secondInstance.frame.toLocal(firstInstance.frame.centre)});
                }
            }
        }
    }
    return result;
}

} // namespace partscope
