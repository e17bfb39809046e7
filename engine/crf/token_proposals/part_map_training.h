#pragma once

#include "engine/crf/token_proposals/cross_fitted.h"
#include "engine/crf/token_proposals/encoded_image.h"
#include "engine/numeric/logistic_regression.h"

namespace partscope {

/// Fits ClassProposer::partModels of a class that has a box in `images`. `tokenMean` is the mean of all tokens.
CrossFitted<std::vector<LinearModel>> fitPartModels(const EncodedImages& images, int classIndex,
                                                    std::span<const float> tokenMean, Random random,
                                                    const Workers& workers);

} // namespace partscope
