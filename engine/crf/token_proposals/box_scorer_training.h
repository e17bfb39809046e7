#pragma once

#include "engine/crf/token_proposals/cross_fitted.h"
#include "engine/crf/token_proposals/encoded_image.h"
#include "engine/crf/token_proposals/token_proposer.h"

namespace partscope {

/// One class in one image.
struct ClassInImage {
    const EncodedImage* image = nullptr;
    int classIndex = 0;
};

/// Fits a box scorer to jittered and random boxes, and to two rounds of hard negatives. `proposers` supply the channels
/// and the shape ranges. The weights are regularised towards `prior`.
CrossFitted<LinearModel> fitBoxScorer(const std::vector<ClassInImage>& examples,
                                      const CrossFitted<TokenProposer>& proposers, const LinearModel& prior,
                                      Fingerprint seed, const Workers& workers);

} // namespace partscope
