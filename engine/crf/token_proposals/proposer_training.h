#pragma once

#include "engine/crf/token_proposals/cross_fitted.h"
#include "engine/crf/token_proposals/token_proposer.h"
#include "engine/crf/training_set.h"
#include "engine/features/pretrained/pretrained_extractor.h"

namespace partscope {

struct TrainedProposer {
    CrossFitted<TokenProposer> proposers;
    /// The fold of each image that the proposers were trained on.
    std::map<const TrainingImage*, int> foldIndices;

    /// The proposer that was not trained on `image`.
    const TokenProposer& getHeldOutProposer(const TrainingImage& image) const {
        return proposers[foldIndices.contains(&image) ? foldIndices.at(&image) : kFoldCount];
    }
};

/// Trains on a bounded number of the labelled images, and on mosaics of them if they are few. Calls `onStep` with the
/// completed fraction.
TrainedProposer trainTokenProposer(TrainingSet& trainingSet, const PretrainedExtractor& extractor,
                                   const DetectorOptions& options, std::uint64_t seed, const Workers& workers,
                                   const std::function<void(double fraction, const std::string& step)>& onStep);

} // namespace partscope
