#include "engine/crf/graph/crf.h"

#include "engine/numeric/statistics.h"

namespace partscope {
namespace {

/// The sign with which Edge::e.row(i) / 4 enters the first node's field, the second node's field, and the coupling.
constexpr std::array<std::array<float, 4>, 3> kSigns{{{1, 1, -1, -1}, {1, -1, 1, -1}, {1, -1, -1, 1}}};
constexpr int kCouplingTerm = 2;

std::vector<float> computeIsingWeights(const Edge& edge, int termIndex) {
    std::vector<float> weights(edge.e.columns);
    for (int labelPair = 0; labelPair < edge.e.rows; ++labelPair) {
        addScaled(weights, kSigns[termIndex][labelPair] / 4, edge.e.row(labelPair));
    }
    return weights;
}

} // namespace

IsingModels computePotentials(const CrfModel& crf, const CrfInputs& inputs) {
    const int windowCount = inputs.front().columns;
    IsingModels models{{}, Matrix(sizeOf(crf.w), windowCount), Matrix(sizeOf(crf.edges), windowCount)};
    for (int n = 0; n < sizeOf(crf.w); ++n) {
        addWeightedRows(models.fields.row(n), crf.w[n], inputs[n]);
    }
    for (const Edge& edge : crf.edges) {
        const Matrix& firstInputs = inputs[edge.nodeIndices[0]];
        for (int termIndex = 0; termIndex < sizeOf(kSigns); ++termIndex) {
            const auto sum = termIndex == kCouplingTerm ? models.couplings.row(sizeOf(models.edges))
                                                        : models.fields.row(edge.nodeIndices[termIndex]);
            const std::vector<float> weights = computeIsingWeights(edge, termIndex);
            addWeightedRows(sum, std::span(weights).first(firstInputs.rows), firstInputs);
            addWeightedRows(sum, std::span(weights).subspan(firstInputs.rows), inputs[edge.nodeIndices[1]]);
        }
        models.edges.push_back(edge.nodeIndices);
    }
    return models;
}

LabelledWindows LabelledWindows::selectWindows(const std::vector<int>& indices) const {
    return {mapToVector(inputs, [&](const Matrix& rows) { return rows.gatherColumns(indices); }),
            gatherByIndex(labels, indices), gatherByIndex(weights, indices), gatherByIndex(offsets, indices)};
}

Likelihood::Likelihood(const CrfModel& crf, const LabelledWindows& windows) : crf_(crf), inputs_(windows.inputs) {
    // A field of this strength fixes a node's label.
    constexpr float kClampingField = 20;
    IsingModels models = computePotentials(crf, inputs_);
    const std::span<float> globalFields = models.fields.row(models.fields.rows - 1);
    addScaled(globalFields, 0.5F, windows.offsets);
    const IsingBeliefs prior = runBeliefPropagation(models);
    std::ranges::transform(windows.labels, globalFields.begin(), [](float y) { return kClampingField * y; });
    IsingBeliefs posterior = runBeliefPropagation(models);

    const auto computeResiduals = [&](Matrix expectations, const Matrix& priorExpectations) {
        addScaled(expectations.values, -1, priorExpectations.values);
        for (int r = 0; r < expectations.rows; ++r) {
            std::ranges::transform(expectations.row(r), windows.weights, expectations.row(r).begin(),
                                   std::multiplies());
        }
        return expectations;
    };
    fieldResiduals_ = computeResiduals(std::move(posterior.means), prior.means);
    couplingResiduals_ = computeResiduals(std::move(posterior.correlations), prior.correlations);
    for (int k = 0; k < sizeOf(windows.labels); ++k) {
        value_ -=
            windows.weights[k] * computeLogisticLoss(windows.labels[k] * prior.logOdds(models.fields.rows - 1, k));
    }
}

std::vector<float> Likelihood::computeUnaryGradient(int nodeIndex) const {
    return multiplyMatrixVector(inputs_[nodeIndex], fieldResiduals_.row(nodeIndex));
}

std::vector<float> Likelihood::correlateEndpoints(NodePair nodeIndices, std::span<const float> residuals) const {
    std::vector<float> sums = multiplyMatrixVector(inputs_[nodeIndices[0]], residuals);
    sums.append_range(multiplyMatrixVector(inputs_[nodeIndices[1]], residuals));
    return sums;
}

Matrix Likelihood::computeEdgeGradient(int edgeIndex) const {
    const Edge& edge = crf_.edges[edgeIndex];
    Matrix gradient(edge.e.rows, edge.e.columns);
    for (int termIndex = 0; termIndex < sizeOf(kSigns); ++termIndex) {
        const auto residuals = termIndex == kCouplingTerm ? couplingResiduals_.row(edgeIndex)
                                                          : fieldResiduals_.row(edge.nodeIndices[termIndex]);
        const std::vector<float> sums = correlateEndpoints(edge.nodeIndices, residuals);
        for (int labelPair = 0; labelPair < gradient.rows; ++labelPair) {
            addScaled(gradient.row(labelPair), kSigns[termIndex][labelPair] / 4, sums);
        }
    }
    return gradient;
}

std::vector<float> Likelihood::computeTopologyGradient(int m, int n) const {
    std::vector<float> residuals(fieldResiduals_.columns);
    addScaled(residuals, 0.5F, fieldResiduals_.row(m));
    addScaled(residuals, 0.5F, fieldResiduals_.row(n));
    return correlateEndpoints({m, n}, residuals);
}

} // namespace partscope
