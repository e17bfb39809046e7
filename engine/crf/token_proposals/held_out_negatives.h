#pragma once

#include "engine/crf/snapshot.h"
#include "engine/crf/token_proposals/proposer_training.h"

namespace partscope {

/// For display: the false positives of the held-out proposers on up to 32 training images.
MiningRound listHeldOutNegatives(const TrainedProposer& proposer, TrainingSet& trainingSet,
                                 const PretrainedExtractor& extractor, const DetectorOptions::Scan& options,
                                 const Workers& workers);

} // namespace partscope
