#include "engine/hierarchy/node_calibration.h"

#include "engine/hierarchy/image_evidence.h"
#include "engine/numeric/statistics.h"

namespace partscope {

TrainedClass calibrateWords(const ClassTask& task, TrainedClass trainedClass) {
    ClassGraph& graph = trainedClass.graph;
    Matrix maxima(sizeOf(task.negativeImages), graph.wordCount);
    task.workers.forEach(maxima.rows, [&](int i) {
        maxima.setRow(i, Observation{*task.negativeImages[i], task.space, task.options}.matchWords(graph).rowMaxima);
    });
    const Matrix& referenceMaxima = maxima.rows > 0 ? maxima : *trainedClass.wordMaxima;
    for (int word = 0; word < graph.wordCount; ++word) {
        graph.offsets[word] = computeQuantile(referenceMaxima.copyColumn(word), kCalibrationQuantile);
    }
    return trainedClass;
}

float calibrateCompound(const ClassTask& task, const Compound& compound, std::span<const float> variance,
                        float temperature, std::vector<CalibrationImage> images) {
    // A graph of only this node, so that calibration uses the same code as inference.
    ClassGraph graph{
        .compounds = {compound}, .means = Matrix(1, sizeOf(variance)), .offsets = {0}, .temperature = temperature};
    graph.variances.appendRow(variance);
    std::vector<float> peaks;
    for (auto& [features, proposal, mean] : images) {
        graph.means.setRow(0, mean);
        std::vector<Kde> belief{std::move(proposal)};
        const Observation observation{*features, task.space, task.options, {}};
        ImageEvidence(observation, graph).applyPotentials({0}, belief);
        peaks.push_back(std::max(findPeak(belief.front()).logDensity, -1e3F));
    }
    return temperature * computeQuantile(std::move(peaks), kCalibrationQuantile);
}

} // namespace partscope
