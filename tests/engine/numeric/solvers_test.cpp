#include "engine/numeric/coordinate_descent.h"
#include "engine/numeric/dot_products.h"
#include "engine/numeric/ising.h"
#include "engine/numeric/kernel_machine.h"
#include "engine/numeric/kernel_maps.h"
#include "engine/numeric/kernel_solver.h"
#include "engine/numeric/quantized_vector.h"
#include "tests/support/checks.h"
#include "tests/support/samples.h"

using namespace partscope;

namespace {

/// Reference solver: batch gradient descent on the primal objective with the squared hinge.
std::vector<double> solveByGradientDescent(const Matrix& samples, const std::vector<float>& labels, double penalty) {
    std::vector<double> w(samples.columns);
    for (int step = 0; step < 6000; ++step) {
        std::vector<double> nextWeights = w;
        for (int i = 0; i < samples.rows; ++i) {
            const double output = std::inner_product(samples.row(i).begin(), samples.row(i).end(), w.begin(), 0.0);
            const double lossStep = 0.004 * labels[i] * std::max(0.0, 1 - labels[i] * output);
            for (int d = 0; d < samples.columns; ++d) {
                nextWeights[d] += lossStep * samples(i, d) - 0.004 * penalty * w[d] / samples.rows;
            }
        }
        w = nextWeights;
    }
    return w;
}

struct ExactMarginals {
    double logPartition = 0;
    std::vector<double> means;
    std::vector<double> edgeMoments;
};

ExactMarginals enumerateStates(const IsingModels& models, int column) {
    ExactMarginals marginals{0, std::vector<double>(models.fields.rows), std::vector<double>(models.edges.size())};
    std::vector<double> weights(1U << models.fields.rows);
    const auto getSpin = [](int state, int nodeIndex) { return 2.0 * ((state >> nodeIndex) & 1) - 1; };
    for (int state = 0; state < sizeOf(weights); ++state) {
        double energy = 0;
        for (int n = 0; n < models.fields.rows; ++n) {
            energy += models.fields(n, column) * getSpin(state, n);
        }
        for (int e = 0; e < sizeOf(models.edges); ++e) {
            energy +=
                models.couplings(e, column) * getSpin(state, models.edges[e][0]) * getSpin(state, models.edges[e][1]);
        }
        weights[state] = std::exp(energy);
    }
    const double partition = std::reduce(weights.begin(), weights.end());
    for (int state = 0; state < sizeOf(weights); ++state) {
        for (int n = 0; n < models.fields.rows; ++n) {
            marginals.means[n] += weights[state] / partition * getSpin(state, n);
        }
        for (int e = 0; e < sizeOf(models.edges); ++e) {
            marginals.edgeMoments[e] +=
                weights[state] / partition * getSpin(state, models.edges[e][0]) * getSpin(state, models.edges[e][1]);
        }
    }
    marginals.logPartition = std::log(partition);
    return marginals;
}

void verifyAgainstEnumeration(const std::vector<std::array<int, 2>>& edges, float coupling, double tolerance) {
    Random random("ising", edges.size());
    IsingModels models{edges, sampleNormalMatrix(random, 6, 21), sampleNormalMatrix(random, sizeOf(edges), 21)};
    addScaled(models.couplings.values, coupling - 1, models.couplings.values);
    forEachInstructionSet([&] {
        const IsingBeliefs beliefs = runBeliefPropagation(models);
        for (int k = 0; k < models.fields.columns; ++k) {
            const ExactMarginals expected = enumerateStates(models, k);
            VERIFY_NEAR(beliefs.logPartitions[k], expected.logPartition, tolerance);
            for (int n = 0; n < 5; ++n) {
                VERIFY_NEAR(beliefs.means(n, k), expected.means[n], tolerance);
                VERIFY_NEAR(std::tanh(beliefs.logOdds(n, k) / 2), expected.means[n], tolerance);
                VERIFY_NEAR(beliefs.correlations(n, k), expected.edgeMoments[n], tolerance);
            }
        }
    });
}

} // namespace

class SolversTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        Random random("svm");
        samples_ = sampleNormalMatrix(random, 90, 7);
        for (int i = 0; i < samples_.rows; ++i) {
            labels_.push_back(samples_(i, 0) - samples_(i, 3) + 0.7F * random.sampleNormal() > 0.4F ? 1 : -1);
        }
    }

    /// At the optimum, each dual is 2 * cost times the margin violation, here computed from the kernel's definition.
    void kernelSvmSatisfiesOptimalityConditions() {
        Matrix points = samples_;
        scaleValues(points.values, 0.4F);
        forEachInstructionSet([&] {
            const GramMatrix gram(points);
            KernelSolver solver(gram, -1);
            solver.solveDual(mapToVector(labels_, [](float label) { return LossConstraint::fromMargin(label, 2); }),
                             500, 1e-4F);
            Matrix duals;
            duals.appendRow(solver.duals);
            const KernelMachine machine =
                KernelMachine::fromDuals(KernelMachine::Kernel::Gaussian, points, duals, {-1});
            QVERIFY(machine.parameters().landmarks.rowCount < points.rows);
            const Matrix outputs = machine.computeOutputs(points);
            for (int i = 0; i < points.rows; ++i) {
                const double output = sumOf(makeIndices(points.rows), -1.0, [&](int j) {
                    const auto computeSquaredDifference = [&](int d) {
                        return std::pow(points(i, d) - points(j, d), 2);
                    };
                    return solver.duals[j] *
                           std::exp(-sumOf(makeIndices(points.columns), 0.0, computeSquaredDifference) / 2);
                });
                VERIFY_NEAR(solver.duals[i], 4 * labels_[i] * std::max(0.0, 1 - labels_[i] * output), 0.01);
                VERIFY_NEAR(outputs(0, i), output, 0.005);
            }
        });
    }

    void isolatedNodeIsIndependentOfAlignedLoop() {
        IsingModels models{{{0, 1}, {1, 2}, {0, 2}}, Matrix(4, 1, 0.02F), Matrix(3, 1, 5)};
        models.fields(3, 0) = -0.1F;
        const IsingBeliefs beliefs = runBeliefPropagation(models);
        VERIFY_NEAR(beliefs.logOdds(0, 0), 0.12, 1e-3);
        VERIFY_NEAR(beliefs.logOdds(3, 0), -0.2, 1e-3);
    }

    void quantizedVectorMatchesFloatArithmetic() {
        Random random("quantized");
        for (const int length : {3, 64, 205}) {
            const Matrix rows = sampleNormalMatrix(random, 2, length);
            forEachInstructionSet([&] {
                const QuantizedVector vector(rows.row(0));
                VERIFY_NEAR(vector.computeDot(rows.row(1)),
                            std::inner_product(rows.row(0).begin(), rows.row(0).end(), rows.row(1).begin(), 0.0), 0.01);
                VERIFY_NEAR(vector.squaredNorm(), vector.computeDot(rows.row(0)), 0.02);
            });
        }
    }

    void coordinateDescentMatchesGradientDescent() {
        struct LinearModel {
            float getOutput(int i) const { return dot(weights, samples.row(i)); }
            float getKernelDiagonal(int i) const { return dot(samples.row(i), samples.row(i)); }
            void applyDualUpdate(int i, float delta) { addScaled(weights, delta, samples.row(i)); }
            const Matrix& samples;
            std::vector<float> weights;
        } model{samples_, std::vector<float>(samples_.columns)};
        std::vector<LossConstraint> constraints;
        std::ranges::transform(labels_, std::back_inserter(constraints), [](float label) {
            return LossConstraint{label > 0 ? LossConstraint::Kind::LowerBound : LossConstraint::Kind::UpperBound,
                                  label, 0.1F};
        });
        std::vector<float> duals(labels_.size());
        solveDualCoordinateDescent(model, constraints, duals, 500, 1e-5F);
        const std::vector<double> expectedWeights = solveByGradientDescent(samples_, labels_, 5);
        for (int d = 0; d < samples_.columns; ++d) {
            VERIFY_NEAR(model.weights[d], expectedWeights[d], 2e-3);
        }
    }

    void propagationIsExactOnTree() { verifyAgainstEnumeration({{0, 1}, {1, 2}, {1, 3}, {3, 4}, {3, 5}}, 1, 3e-3); }

    void propagationApproximatesLoopyGraph() {
        verifyAgainstEnumeration({{0, 1}, {1, 2}, {2, 3}, {0, 3}, {3, 4}, {4, 5}, {2, 5}}, 0.3F, 0.05);
    }

    void explicitMapApproximatesChiSquaredKernel() {
        Random random("histograms");
        Matrix histograms(2, 37);
        std::ranges::generate(histograms.values, [&] { return random.sampleUniform(0.01F, 1); });
        double kernel = 0;
        for (int i = 0; i < histograms.columns; ++i) {
            kernel += 2 * histograms(0, i) * histograms(1, i) / (histograms(0, i) + histograms(1, i));
        }
        forEachInstructionSet([&] {
            const Matrix features = mapChiSquared(histograms);
            VERIFY_NEAR(dot(features.row(0), features.row(1)), kernel, 0.03 * kernel);
        });
    }

    void gaussianKernelMatchesReference() {
        Random random(8);
        const Matrix queries = sampleNormalMatrix(random, 7, 3);
        const Matrix landmarks = sampleNormalMatrix(random, 19, 3);
        forEachInstructionSet([&] {
            const Matrix kernel = GaussianKernel(landmarks).computeMatrix(queries);
            for (int pairIndex = 0; pairIndex < 7 * 19; ++pairIndex) {
                const auto [a, b] = std::div(pairIndex, 19);
                const double distance = std::hypot(queries(a, 0) - landmarks(b, 0), queries(a, 1) - landmarks(b, 1),
                                                   queries(a, 2) - landmarks(b, 2));
                VERIFY_NEAR(kernel(a, b), std::exp(-distance * distance / 2), 3e-4);
            }
        });
    }

private:
    Matrix samples_;
    std::vector<float> labels_;
};

QTEST_GUILESS_MAIN(SolversTest)
#include "solvers_test.moc"
