#include "engine/crf/graph/crf_training.h"
#include "engine/crf/options.h"
#include "engine/numeric/dot_products.h"
#include "tests/support/checks.h"
#include "tests/support/samples.h"

using namespace partscope;

namespace {

std::vector<float> sampleNormalVector(Random& random, int count, float deviation) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return deviation * random.sampleNormal(); });
    return values;
}

/// Each node has one standard normal input and a constant bias input.
LabelledWindows sampleWindows(Random& random, int nodeCount, int windowCount) {
    LabelledWindows windows;
    for (int n = 0; n < nodeCount; ++n) {
        windows.inputs.push_back(sampleNormalMatrix(random, 1, windowCount));
        windows.inputs.back().appendRow(std::vector(windowCount, 1.F));
    }
    for (int k = 0; k < windowCount; ++k) {
        windows.labels.push_back(random.sampleBernoulli(0.5F) ? 1 : -1);
        windows.weights.push_back(random.sampleUniform(0.5F, 1.5F));
        windows.offsets.push_back(random.sampleUniform(-0.5F, 0.5F));
    }
    return windows;
}

/// The edges form a tree, so belief propagation is exact.
CrfModel sampleCrf(Random& random, const CrfInputs& inputs) {
    CrfModel crf;
    for (const Matrix& unary : inputs) {
        crf.w.push_back(sampleNormalVector(random, unary.rows, 0.3F));
    }
    for (const NodePair pair : {NodePair{0, 1}, {1, 2}, {1, 3}}) {
        crf.edges.push_back({pair, sampleNormalMatrix(random, 4, inputs[pair[0]].rows + inputs[pair[1]].rows)});
        addScaled(crf.edges.back().e.values, -0.7F, crf.edges.back().e.values);
    }
    return crf;
}

/// The exponent of eq. 1, in the paper's parameterisation. Bit n of `state` is set if node n is background.
double computeReferenceEnergy(const CrfModel& crf, const CrfInputs& inputs, int windowIndex, int state) {
    double energy = 0;
    for (int n = 0; n < sizeOf(crf.w); ++n) {
        energy += (1 - 2 * ((state >> n) & 1)) * dot(crf.w[n], inputs[n].copyColumn(windowIndex));
    }
    for (const Edge& edge : crf.edges) {
        std::vector<float> pairFeatures = inputs[edge.nodeIndices[0]].copyColumn(windowIndex);
        std::ranges::copy(inputs[edge.nodeIndices[1]].copyColumn(windowIndex), std::back_inserter(pairFeatures));
        energy += dot(edge.e.row(2 * ((state >> edge.nodeIndices[0]) & 1) + ((state >> edge.nodeIndices[1]) & 1)),
                      pairFeatures);
    }
    return energy;
}

double computeCentralDifference(float& parameter, const std::function<double()>& evaluateObjective) {
    constexpr float kStep = 0.02F;
    const float originalValue = parameter;
    parameter = originalValue + kStep;
    const double forwardValue = evaluateObjective();
    parameter = originalValue - kStep;
    const double backwardValue = evaluateObjective();
    parameter = originalValue;
    return (forwardValue - backwardValue) / (2 * kStep);
}

/// Holds out every third window.
CrfTrainer createTrainer(const LabelledWindows& windows) {
    return {createStarCrf(sizeOf(windows.inputs), 6), windows,
            mapIndices(sizeOf(windows.labels), [](int k) { return k % 3 == 0; }), DetectorOptions().crf.sparsity};
}

} // namespace

class CrfTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void likelihoodMatchesEquation1() {
        Random random("likelihood");
        const LabelledWindows windows = sampleWindows(random, 4, 20);
        const CrfModel crf = sampleCrf(random, windows.inputs);
        double expected = 0;
        for (int k = 0; k < 20; ++k) {
            // Indexed by the label of node 3, the global node: object, then background.
            std::array<double, 2> masses{};
            for (int state = 0; state < 16; ++state) {
                masses.at(state / 8) += std::exp(computeReferenceEnergy(crf, windows.inputs, k, state) +
                                                 (state < 8 ? windows.offsets[k] : 0));
            }
            expected +=
                windows.weights[k] * std::log(masses.at(windows.labels[k] > 0 ? 0 : 1) / (masses[0] + masses[1]));
        }
        VERIFY_NEAR(Likelihood(crf, windows).value(), expected, 0.01);
    }

    void gradientsMatchFiniteDifferences() {
        Random random("gradients");
        const LabelledWindows windows = sampleWindows(random, 5, 20);
        CrfModel crf = sampleCrf(random, windows.inputs);
        crf.edges.push_back({{3, 4}, Matrix(4, 4)});
        const auto evaluateObjective = [&] { return Likelihood(crf, windows).value(); };
        const Likelihood likelihood(crf, windows);
        for (int i = 0; i < 10; ++i) {
            VERIFY_NEAR(likelihood.computeUnaryGradient(i / 2)[i % 2],
                        computeCentralDifference(crf.w[i / 2][i % 2], evaluateObjective), 0.03);
        }
        for (int i = 0; i < 64; ++i) {
            VERIFY_NEAR(likelihood.computeEdgeGradient(i / 16).values[i % 16],
                        computeCentralDifference(crf.edges[i / 16].e.values[i % 16], evaluateObjective), 0.03);
        }
        for (int i = 0; i < 4; ++i) {
            VERIFY_NEAR(likelihood.computeTopologyGradient(3, 4)[i],
                        computeCentralDifference(crf.edges[3].e(0, i), evaluateObjective) -
                            computeCentralDifference(crf.edges[3].e(3, i), evaluateObjective),
                        0.03);
        }
    }

    void starLogOddsAreWeightedMeanOfSmallMargins() {
        for (const int nodeCount : {1, 12, 40}) {
            Matrix rows(2, 1, 1);
            rows(0, 0) = 0.1F;
            VERIFY_NEAR(inferNodeLogOdds(createStarCrf(nodeCount, 3), CrfInputs(nodeCount, rows)).values.back(), 0.3,
                        0.003);
        }
    }

    void structureLearningRejectsEdgesOnNoise() {
        Random random("noise");
        CrfTrainer trainer = createTrainer(sampleWindows(random, 6, 600));
        trainer.fitWeights();
        for (int round = 0; round < 3; ++round) {
            const TopologyRound result = trainer.growTopology();
            QCOMPARE(result.addedEdges.size(), 2U);
            QVERIFY(result.prunedEdges == result.addedEdges);
        }
        QCOMPARE(trainer.crf().edges.size(), 5U);
    }

    void structureLearningRecoversDependentPair() {
        // The label is the sign of the product of the inputs of nodes 1 and 3, which a star cannot represent.
        Random random("planted");
        LabelledWindows windows = sampleWindows(random, 5, 900);
        windows.labels =
            mapIndices(900, [&](int k) { return windows.inputs[1](0, k) * windows.inputs[3](0, k) > 0 ? 1.F : -1.F; });
        CrfTrainer trainer = createTrainer(windows);
        trainer.fitWeights();
        const double starLikelihood = Likelihood(trainer.crf(), windows).value();
        for (int round = 0; round < 3; ++round) {
            trainer.growTopology();
        }
        QVERIFY(std::ranges::contains(trainer.crf().edges, NodePair{1, 3}, &Edge::nodeIndices));
        QVERIFY(Likelihood(trainer.crf(), windows).value() > starLikelihood + 50);
    }
};

QTEST_GUILESS_MAIN(CrfTest)
#include "crf_test.moc"
