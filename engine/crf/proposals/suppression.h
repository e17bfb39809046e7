#pragma once

#include "engine/core/box.h"
#include "engine/crf/options.h"

namespace partscope {

/// A candidate with its score for one class.
struct ScoredCandidate {
    int classIndex = 0;
    int candidateIndex = 0;
    float margin = 0;
    Box box;
    /// A higher-scoring candidate of another class overlaps the same object.
    bool isRunnerUp = false;
};

/// Applies per-class non-maximum suppression and sets isRunnerUp across classes. In descending order of margin. For
/// token proposals, containment lowers the margin instead of suppressing.
std::vector<ScoredCandidate> applyNms(std::vector<ScoredCandidate> candidates, const DetectorOptions& options);

} // namespace partscope
