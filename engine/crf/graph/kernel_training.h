#pragma once

// Trains the node SVMs and the box regressors on the window pool.

#include "engine/core/workers.h"
#include "engine/crf/graph/rescorer.h"
#include "engine/crf/graph/window_pool.h"

namespace partscope {

inline constexpr int kFoldCount = 3;

/// Returns the fold of each pool window: grouped by image if there are at least 2 * kFoldCount images, else by object.
std::vector<int> assignFolds(const WindowPool& pool);

/// Returns one subspace per family and node, in that order, in which the appearance features of the pool have a total
/// variance of gamma.
std::vector<NodeSubspace> fitNodeSubspaces(const WindowPool& pool, const std::vector<CrfNode>& nodes,
                                           const BlockLayout& layout, const DetectorOptions& options,
                                           const Workers& workers);

WindowPoints projectPool(const WindowPool& pool, const std::vector<NodeSubspace>& subspaces, const Workers& workers);

/// The windows of a ClassSample as an SVM problem.
struct SvmProblem {
    std::vector<int> windowIndices;
    std::vector<float> targets;
    std::vector<int> folds;

    SvmProblem(const WindowPool& pool, const std::vector<int>& poolFolds, const ClassSample& sample, int classIndex);

    bool hasBothLabels() const;
    /// True if there are windows with target 1 in more than one fold.
    bool canCrossValidate() const;
};

struct SvmFit {
    KernelMachine machine;
    /// For each window, the margin of an SVM that was trained without its fold, if the problem can be cross-validated.
    std::vector<float> heldOutMargins;
};

/// `poolPoints` has one row per pool window.
SvmFit fitNodeSvm(const SvmProblem& problem, const Matrix& poolPoints, float cost);

/// Kernel ridge regression in the subspace `subspaceIndex` of `poolPoints`. Classes with few windows share a regressor.
std::vector<BoxRegressor> fitBoxRegressors(const WindowPool& pool, const Matrix& poolPoints, int subspaceIndex,
                                           int classCount, const Workers& workers);

} // namespace partscope
