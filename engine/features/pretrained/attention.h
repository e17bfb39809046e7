#pragma once

#include "engine/core/matrix.h"

namespace partscope {

/// Multi-head self-attention: softmax(Q K' / sqrt(head width)) V, in 16-bit integers. Each row of `projections` holds
/// the query, key and value of one token. The head width must be a multiple of 32.
void computeAttention(MatrixView projections, int headCount, Matrix& output);

} // namespace partscope
