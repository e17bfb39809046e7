// Compares kernel-based belief propagation with numerical integration on a dense grid.

#include "engine/hierarchy/propagation.h"
#include "tests/support/checks.h"

using namespace partscope;

namespace {

constexpr float kGridStep = 0.125F;
constexpr int kGridSize = 80;
constexpr float kOutlierWeight = 0.1F;
using DensityGrid = std::vector<double>;

Vec2 toGridPoint(int cellIndex) {
    const auto [row, column] = std::div(cellIndex, kGridSize);
    return kGridStep * Vec2{column - kGridSize / 2.F, row - kGridSize / 2.F};
}

DensityGrid evaluateOnGrid(const Kde& kde) {
    DensityGrid grid(kGridSize * kGridSize);
    for (int cellIndex = 0; cellIndex < sizeOf(grid); ++cellIndex) {
        grid[cellIndex] = std::exp(kde.computeLogDensity(toGridPoint(cellIndex)));
    }
    return grid;
}

/// The integral of psi(target | source) belief(source), without the outlier term. As in computeMessage(), psi is scaled
/// so that one observed region gives a peak of 1 - kOutlierWeight.
DensityGrid integrateMessage(const DensityGrid& belief, const Gaussian& conditional, Mat2 pose) {
    const Gaussian psi{1, pose * conditional.mean, pose.transformCovariance(conditional.covariance)};
    const DensityGrid region = evaluateOnGrid(
        {{{{}, pose.transformCovariance(Mat2::scaling(kObservationDeviation * kObservationDeviation))}}});
    double regionPeak = 0;
    DensityGrid message(belief.size());
    for (int sourceIndex = 0; sourceIndex < sizeOf(belief); ++sourceIndex) {
        regionPeak += region[sourceIndex] * psi.computeDensity(psi.mean - toGridPoint(sourceIndex));
        for (int targetIndex = 0; targetIndex < sizeOf(belief) && belief[sourceIndex] > 1e-7; ++targetIndex) {
            message[targetIndex] +=
                belief[sourceIndex] * psi.computeDensity(toGridPoint(targetIndex) - toGridPoint(sourceIndex));
        }
    }
    for (double& value : message) {
        value *= (1 - kOutlierWeight) / regionPeak;
    }
    return message;
}

/// The product of both messages, excluding the term in which both children are missing.
DensityGrid multiplyMessages(const DensityGrid& first, const DensityGrid& second) {
    DensityGrid belief(first.size());
    std::ranges::transform(first, second, belief.begin(), [](double a, double b) {
        return (a + kOutlierWeight) * (b + kOutlierWeight) - kOutlierWeight * kOutlierWeight;
    });
    return belief;
}

double computeRelativeError(const Kde& kde, const DensityGrid& expected) {
    DensityGrid errors = evaluateOnGrid(kde);
    std::ranges::transform(errors, expected, errors.begin(), [](double a, double b) { return std::abs(a - b); });
    return std::ranges::max(errors) / std::ranges::max(expected);
}

struct StubEvidence : Evidence {
    std::vector<Kde> computeWordPotentials(const std::vector<int>& wordIndices, int /*kernelLimit*/) const override {
        return gatherByIndex(words, wordIndices);
    }
    void applyPotentials(const std::vector<int>& /*compounds*/, std::vector<Kde>& /*proposals*/) const override {}

    std::vector<Kde> words;
};

Kernel createRegionKernel(Vec2 centre, float height, Mat2 pose = {}) {
    return {{centre, pose},
            pose.transformCovariance(Mat2::scaling(kObservationDeviation * kObservationDeviation)),
            std::log(height)};
}

/// The children are one unit apart along x.
Compound createCompound(int firstChild, int secondChild, int level) {
    const Mat2 covariance = Mat2::diagonal(0.09F, 0.04F);
    const GaussianMixture rightOffset{{1, {0.5F, 0}, covariance}};
    const GaussianMixture leftOffset{{1, {-0.5F, 0}, covariance}};
    return {level, {firstChild, secondChild}, {rightOffset, leftOffset}, {leftOffset, rightOffset}};
}

constexpr ClassifierOptions::Propagation kExactOptions{
    .maxKernelCount = 200, .outlierWeight = kOutlierWeight, .poseDeviation = 0, .occlusionWeight = 0};

} // namespace

class PropagationTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void upwardBeliefsMatchGridReference() {
        Random random(1);
        for (int trial = 0; trial < 4; ++trial) {
            const Mat2 pose = random.sampleUniform(1, 1.3F) * Mat2::rotation(random.sampleUniform(0, 6));
            const ClassGraph graph{.wordCount = 2, .compounds = {createCompound(0, 1, 2)}};
            StubEvidence evidence;
            for (const float offsetX : {-0.5F, 0.5F}) {
                evidence.words.push_back(
                    {{createRegionKernel(pose * Vec2{offsetX, 0} + 0.2F * random.sampleNormalPair(), 1, pose),
                      createRegionKernel(random.sampleNormalPair(), 0.5F, pose)}});
            }
            const auto& conditionals = graph.compounds[0].fromChild;
            const DensityGrid expected =
                multiplyMessages(integrateMessage(evaluateOnGrid(evidence.words[0]), conditionals[0][0], pose),
                                 integrateMessage(evaluateOnGrid(evidence.words[1]), conditionals[1][0], pose));
            VERIFY_NEAR(computeRelativeError(propagateUp(graph, evidence, kExactOptions, {2})[2], expected), 0, 0.01);
        }
    }

    void threeLevelMarginalsMatchGridReference() {
        const ClassGraph graph{.wordCount = 3, .compounds = {createCompound(0, 1, 2), createCompound(3, 2, 3)}};
        StubEvidence evidence;
        evidence.words = {{{createRegionKernel({-1, 0}, 0.8F), createRegionKernel({0, 2.5F}, 1)}},
                          {{createRegionKernel({0, 0}, 1)}},
                          {{createRegionKernel({0.6F, 0.2F}, 0.7F)}}};
        const Gaussian& rightOffset = graph.compounds[0].fromChild[0][0];
        const Gaussian& leftOffset = graph.compounds[0].fromChild[1][0];
        const DensityGrid word1Message = integrateMessage(evaluateOnGrid(evidence.words[1]), leftOffset, {});
        const DensityGrid word2Message = integrateMessage(evaluateOnGrid(evidence.words[2]), leftOffset, {});
        const DensityGrid level2Belief =
            multiplyMessages(integrateMessage(evaluateOnGrid(evidence.words[0]), rightOffset, {}), word1Message);
        const std::vector<Kde> upwardBeliefs = propagateUp(graph, evidence, kExactOptions, {4});
        VERIFY_NEAR(
            computeRelativeError(upwardBeliefs[4],
                                 multiplyMessages(integrateMessage(level2Belief, rightOffset, {}), word2Message)),
            0, 0.01);

        const auto applyParentMessage = [&](DensityGrid belief, const DensityGrid& parent) {
            const DensityGrid message = integrateMessage(parent, leftOffset, {});
            std::ranges::transform(belief, message, belief.begin(),
                                   [](double b, double m) { return b * (m + kOutlierWeight); });
            return belief;
        };
        const std::vector<Kde> marginals = propagateDown(graph, evidence, kExactOptions, upwardBeliefs);
        VERIFY_NEAR(computeRelativeError(marginals[3], applyParentMessage(level2Belief, word2Message)), 0, 0.01);
        VERIFY_NEAR(
            computeRelativeError(marginals[0], applyParentMessage(evaluateOnGrid(evidence.words[0]),
                                                                  applyParentMessage(word1Message, word2Message))),
            0, 0.01);
        // Top-down messages suppress the stronger distractor at y = 2.5.
        VERIFY_NEAR(findPeak(upwardBeliefs[0]).frame.centre.y, 2.5, 0.01);
        VERIFY_NEAR(findPeak(marginals[0]).frame.centre.y, 0, 0.1);
    }

    void parentBeliefToleratesMissingChild() {
        const ClassGraph graph{.wordCount = 2, .compounds = {createCompound(0, 1, 2)}};
        StubEvidence evidence;
        evidence.words = {{{createRegionKernel({1, 1}, 1)}}, {}};
        const Peak peak = findPeak(propagateUp(graph, evidence, kExactOptions, {2})[2]);
        VERIFY_NEAR(std::exp(peak.logDensity), (1 - kOutlierWeight) * kOutlierWeight, 1e-4);
        VERIFY_NEAR((peak.frame.centre - Vec2{1.5F, 1}).length(), 0, 1e-4);
    }

    void childrenMustAgreeOnPose() {
        const ClassGraph graph{.wordCount = 2, .compounds = {createCompound(0, 1, 2)}};
        // Both children predict the origin, with axes that differ by `angle`.
        const auto computePeak = [&](float angle, float poseDeviation) {
            const Mat2 pose = Mat2::rotation(angle);
            StubEvidence evidence;
            evidence.words = {{{createRegionKernel({-0.5F, 0}, 1)}},
                              {{createRegionKernel(pose * Vec2{0.5F, 0}, 1, pose)}}};
            return findPeak(
                       propagateUp(graph, evidence, {.outlierWeight = 1e-9F, .poseDeviation = poseDeviation}, {2})[2])
                .logDensity;
        };
        VERIFY_NEAR(computePeak(0, 0.4F), 0, 1e-4);
        VERIFY_NEAR(computePeak(kPi / 3, 0), 0, 1e-4);
        // Unit vectors at 60 degrees are 1 apart.
        VERIFY_NEAR(computePeak(kPi / 3, 0.4F), -1 / (2 * 0.4 * 0.4), 1e-3);
    }

    void parentPredictsPoseOfMissingChild() {
        const ClassGraph graph{.wordCount = 2, .compounds = {createCompound(0, 1, 2)}};
        const Mat2 pose = 2 * Mat2::rotation(1);
        StubEvidence evidence;
        evidence.words = {{{createRegionKernel({}, 1, pose)}}, {}};
        const Peak peak = findPeak(propagateDown(graph, evidence, {}, propagateUp(graph, evidence, {}, {2}))[1]);
        VERIFY_NEAR((peak.frame.centre - pose.xAxis()).length(), 0, 1e-4);
        VERIFY_NEAR((peak.frame.pose.xAxis() - pose.xAxis()).length(), 0, 1e-4);
    }

    void sampledBeliefsMatchExactMode() {
        const ClassGraph graph{.wordCount = 2, .compounds = {createCompound(0, 1, 2)}};
        StubEvidence evidence;
        evidence.words = {{{createRegionKernel({1, 1}, 1), createRegionKernel({-3, 0}, 1)}},
                          {{createRegionKernel({2, 1}, 1)}}};
        const Kde belief = propagateUp(graph, evidence, {200, Bandwidth::Neighbours, kOutlierWeight}, {2})[2];
        QCOMPARE(sizeOf(belief.kernels), 200);
        VERIFY_NEAR((findPeak(belief).frame.centre - Vec2{1.5F, 1}).length(), 0, 0.2);
    }
};

QTEST_GUILESS_MAIN(PropagationTest)
#include "propagation_test.moc"
