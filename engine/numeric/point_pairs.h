#pragma once

// The loops of a kernel density estimate over all pairs of points, using the widest SIMD instruction set available.

#include "engine/numeric/kde.h"

#include <span>

namespace partscope {

/// At the centre of each kernel, the sum of all `kernels` divided by exp(`logScale`).
std::vector<float> sumKernelsAtCentres(std::span<const Kernel> kernels, float logScale);

/// For the centre of each kernel, the squared distance to its `rank`-th nearest other centre. Requires `rank` in
/// [0, kernels.size()).
std::vector<float> computeNeighbourDistances(std::span<const Kernel> kernels, int rank);

} // namespace partscope
