#pragma once

#include "engine/crf/graph/crf.h"
#include "engine/crf/graph/nodes.h"
#include "engine/crf/graph/window_feature_space.h"
#include "engine/numeric/kernel_machine.h"

#include <memory>

namespace partscope {

/// The SVM of a node: alpha_n in the paper. A Gaussian kernel on features under the chi-squared map is the exponential
/// chi-squared kernel.
struct NodeSvm {
    int nodeIndex = 0;
    int subspaceIndex = 0;
    KernelMachine machine;
};

/// Predicts the BoxDelta of the candidates of some classes.
struct BoxRegressor {
    std::vector<int> classIndices;
    int subspaceIndex = 0;
    KernelMachine machine;
};

/// The kernel machines of all classes. They are large, so snapshots share them.
struct KernelModels {
    std::vector<NodeSubspace> subspaces;
    /// One list per class.
    std::vector<std::vector<NodeSvm>> nodeSvms;
    std::vector<BoxRegressor> boxRegressors;
};

/// Windows in each of KernelModels::subspaces, one per row.
using WindowPoints = std::vector<Matrix>;

/// The second stage of the cascade: one CRF per class, over the same nodes.
struct Rescorer {
    /// The log odds of a confident detection, whose margin is 1.
    static constexpr float kLogOddsPerMargin = 6;

    WindowFeatureSpace featureSpace;
    /// The global node is the last.
    std::vector<CrfNode> nodes;
    std::shared_ptr<const KernelModels> kernels;
    /// One per class; has no nodes if the class lacked training samples.
    std::vector<CrfModel> crfs;
    float marginPerLogOdds = 1 / kLogOddsPerMargin;

    /// `vectors` are rows of WindowFeatureSpace::computeFeatures().
    WindowPoints projectWindows(const Matrix& vectors) const;
    /// The SVM outputs of class `classIndex` for the rows `windowIndices` of `points`.
    CrfInputs computeInputs(int classIndex, const WindowPoints& points, const std::vector<int>& windowIndices) const;
    CrfInputs computeInputs(int classIndex, const Matrix& vectors) const {
        return computeInputs(classIndex, projectWindows(vectors), makeIndices(vectors.rows));
    }
    /// For each window, the mean marginal log odds of the nodes at the level of the last one.
    std::vector<float> inferLogOdds(const CrfModel& crf, const CrfInputs& inputs) const;
};

} // namespace partscope
