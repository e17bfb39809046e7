#pragma once

// Section 6: the bag-of-features baselines, after Nowak, Jurie and Triggs.

#include "engine/hierarchy/activations.h"

namespace partscope {

/// For each compound, the square root of the fraction of random patches of its aspect ratio that are nearer to it than
/// to any word of `graph` or any other compound of that aspect ratio.
std::vector<NodeActivation> countCompounds(const ClassGraph& graph, const Observation& observation);

/// For each column, the threshold that maximises the mutual information between [count > threshold] and the label.
std::vector<float> findBinaryThresholds(const Matrix& counts, const std::vector<int>& labels);

} // namespace partscope
