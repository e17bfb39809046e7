#include "engine/io/detector_archive.h"

#include "engine/numeric/kernel_maps.h"

namespace partscope {

void validateFeatureSpace(const WindowFeatureSpace& space, const DetectorModel& model) {
    const DetectorOptions& options = model.options;
    REQUIRE_EQUAL(space.projections.size(), options.descriptors.size());
    for (const int gridSide : {space.gridSize.width, space.gridSize.height}) {
        REQUIRE_RANGE(gridSide, 4, 24);
        REQUIRE_EQUAL(gridSide % 4, 0);
    }
    for (const int d : options.listEnabledDescriptors()) {
        const Descriptor& descriptor = getDetectorDescriptors()[d];
        const int mapSize =
            descriptor.isHistogram && options.blocks.order == MapOrder::MapThenPca ? kChiSquaredMapSize : 1;
        const int channelCount =
            descriptor.extractor->isPretrained() ? model.weights.tokenWidth : descriptor.channelCount;
        REQUIRE_EQUAL(space.projections[d].axes.columns, mapSize * channelCount);
        REQUIRE_EQUAL(space.projections[d].axes.rows, options.descriptors[d].componentCount);
    }
    REQUIRE_RANGE(space.cellSize, 4, 12);
    REQUIRE_EQUAL(space.cellSize % 2, 0);
    REQUIRE_TRUE(space.contextFraction >= 0 && space.contextFraction <= 1);
}

void validateCrf(const CrfModel& crf, const std::vector<int>& unaryCounts, const std::vector<int>& pairwiseCounts) {
    REQUIRE_EQUAL(crf.w.size(), unaryCounts.size());
    for (int n = 0; n < sizeOf(crf.w); ++n) {
        REQUIRE_EQUAL(crf.w[n].size(), unaryCounts[n]);
    }
    for (const Edge& edge : crf.edges) {
        const auto [m, n] = edge.nodeIndices;
        REQUIRE_INDEX(edge.nodeIndices[1], crf.w.size());
        REQUIRE_INDEX(edge.nodeIndices[0], n);
        REQUIRE_EQUAL(edge.e.rows, 4);
        REQUIRE_EQUAL(edge.e.columns, pairwiseCounts[m] + pairwiseCounts[n]);
    }
}

} // namespace partscope
