#pragma once

// The detector types whose serialisation and validation all format versions share.

#include "engine/crf/model.h"
#include "engine/crf/proposals/whitening.h"
#include "engine/io/archive.h"

namespace partscope {

void serialize(auto& archive, FeatureMap& map) {
    archive(map.columns, map.rows, map.depth, map.values);
    REQUIRE_RANGE(map.columns, 1, BackgroundCovariance::kMaxFilterSize);
    REQUIRE_RANGE(map.rows, 1, BackgroundCovariance::kMaxFilterSize);
    REQUIRE_EQUAL(map.values.size(), 1L * map.columns * map.rows * map.depth);
}

void serialize(auto& archive, Filter& filter) {
    archive(filter.classIndex, filter.sizeRange.absolute, filter.sizeRange.relative, filter.weights, filter.bias,
            filter.deltaWeights, filter.deltaBiases);
    if (getFormatVersion(archive) >= 4) {
        archive(filter.objectsPerImage);
    }
}

void serialize(auto& archive, Edge& edge) {
    archive(edge.nodeIndices, edge.e);
}

/// Throws Error unless the projections of `space` match the options and weights of `model`.
void validateFeatureSpace(const WindowFeatureSpace& space, const DetectorModel& model);

/// Throws Error unless the weights and edges fit nodes with `unaryCounts` and `pairwiseCounts` inputs.
void validateCrf(const CrfModel& crf, const std::vector<int>& unaryCounts, const std::vector<int>& pairwiseCounts);

} // namespace partscope
