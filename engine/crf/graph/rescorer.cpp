#include "engine/crf/graph/rescorer.h"

namespace partscope {

WindowPoints Rescorer::projectWindows(const Matrix& vectors) const {
    return mapToVector(kernels->subspaces,
                       [&](const NodeSubspace& subspace) { return subspace.projectWindows(vectors); });
}

CrfInputs Rescorer::computeInputs(int classIndex, const WindowPoints& points,
                                  const std::vector<int>& windowIndices) const {
    CrfInputs inputs(nodes.size());
    for (const NodeSvm& svm : kernels->nodeSvms[classIndex]) {
        inputs[svm.nodeIndex].appendRows(
            svm.machine.computeOutputs(points[svm.subspaceIndex].gatherRows(windowIndices)));
    }
    for (Matrix& rows : inputs) {
        rows.appendRow(std::vector(windowIndices.size(), 1.F));
    }
    return inputs;
}

std::vector<float> Rescorer::inferLogOdds(const CrfModel& crf, const CrfInputs& inputs) const {
    const Matrix nodeLogOdds = inferNodeLogOdds(crf, inputs);
    const int nodeCount = std::ranges::count(nodes, nodes.back().level, &CrfNode::level);
    std::vector<float> mean(nodeLogOdds.columns);
    for (int n = nodeLogOdds.rows - nodeCount; n < nodeLogOdds.rows; ++n) {
        addScaled(mean, 1.F / nodeCount, nodeLogOdds.row(n));
    }
    return mean;
}

} // namespace partscope
