#include "engine/numeric/gaussian_mixture.h"
#include "engine/numeric/kde.h"
#include "engine/numeric/kmeans.h"
#include "engine/numeric/multiclass_svm.h"
#include "engine/numeric/pca.h"
#include "engine/numeric/point_pairs.h"
#include "engine/numeric/statistics.h"
#include "tests/support/checks.h"
#include "tests/support/samples.h"

using namespace partscope;

namespace {

Kde sampleKde(Random& random, int kernelCount, float densityFloor) {
    Kde kde{{}, std::log(densityFloor)};
    for (int k = 0; k < kernelCount; ++k) {
        kde.kernels.push_back({{random.sampleNormalPair()},
                               Mat2::outerProduct(random.sampleNormalPair()) + Mat2::scaling(0.5F),
                               random.sampleNormal()});
    }
    return kde;
}

Matrix sampleClusters(Random& random, int clusterCount) {
    Matrix points = sampleNormalMatrix(random, 150 * clusterCount, 8);
    for (int p = 0; p < points.rows; ++p) {
        points(p, p % clusterCount) += 12;
    }
    return points;
}

} // namespace

class NumericTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void quantizedProductsMatchReference() {
        forEachInstructionSet([] {
            Random random(1);
            for (int trial = 0; trial < 12; ++trial) {
                const Matrix rows = sampleNormalMatrix(random, 1 + random.sampleIndex(20), 1 + random.sampleIndex(100));
                const Matrix vectors = sampleNormalMatrix(random, 1 + random.sampleIndex(80), rows.columns);
                const std::vector<float> biases = sampleNormalMatrix(random, 1, rows.rows).values;
                const Matrix products = multiplyQuantized(rows, biases, QuantizedMatrix(vectors));
                const BestMatches matches = findBestMatches(rows, biases, QuantizedMatrix(vectors));
                for (int r = 0; r < rows.rows; ++r) {
                    for (int v = 0; v < vectors.rows; ++v) {
                        const double expected =
                            std::inner_product(rows.row(r).begin(), rows.row(r).end(), vectors.row(v).begin(), 0.0);
                        VERIFY_NEAR(products(r, v), expected + biases[r], 1e-4 * (rows.columns + 1));
                        VERIFY_NEAR(dot(rows.row(r), vectors.row(v)), expected, 1e-4);
                        QCOMPARE(matches.argmaxRows[v], argmax(products.copyColumn(v)));
                    }
                    QCOMPARE(matches.rowMaxima[r], std::ranges::max(products.row(r)));
                }
            }
        });
    }

    void subspacePreservesLowRankDistances() {
        Random random(4);
        const Matrix directions = sampleNormalMatrix(random, 200, 5);
        Matrix samples = multiplyQuantized(sampleNormalMatrix(random, 300, 5), QuantizedMatrix(directions));
        addScaled(samples.values, 0.05F, sampleNormalMatrix(random, 300, 200).values);
        // Duplicate samples, which occur in window pools, must not break the orthogonalisation.
        samples.setRow(1, samples.row(0));
        const Matrix projections = fitSubspace(samples, 12).transform(samples);
        const auto computeDistance = [](const Matrix& points, int a, int b) {
            return std::sqrt(dot(points.row(a), points.row(a)) + dot(points.row(b), points.row(b)) -
                             2 * dot(points.row(a), points.row(b)));
        };
        for (int s = 2; s < samples.rows; ++s) {
            VERIFY_NEAR(computeDistance(projections, s, s - 1) / computeDistance(samples, s, s - 1), 1, 0.05);
        }
    }

    void trimmedMeanDropsOutliers() {
        Matrix column(10, 1);
        column.values = {1, 2, 3, 4, 1000, 5, 6, -50, 7, 8};
        QCOMPARE(computeTrimmedMean(column, 0.1F).front(), 4.5F);
    }

    void fisherScoreMatchesEquation9() {
        Matrix column(4, 1);
        column.values = {1, 3, 10, 14};
        VERIFY_NEAR(computeFisherScores(column, {0, 0, 1, 1}).front(), (12.0 - 2) / (2 + 1), 0.01);
    }

    void pcaRecoversPrincipalAxis() {
        Random random(2);
        Matrix samples = sampleNormalMatrix(random, 2000, 5);
        for (int r = 0; r < samples.rows; ++r) {
            addScaled(samples.row(r), 9 * random.sampleNormal(), std::vector{0.6F, 0.F, -0.8F, 0.F, 0.F});
        }
        Projection projection = fitPca(samples, 3, 1);
        for (const Moments& moments : computeColumnMoments(projection.transform(samples))) {
            VERIFY_NEAR(moments.variance(), 1, 0.02);
        }
        normalise(projection.axes.row(0));
        VERIFY_NEAR(std::abs(0.6 * projection.axes(0, 0) - 0.8 * projection.axes(0, 2)), 1, 0.001);
    }

    void bicSelectsTrueClusterCount() {
        Random random(3);
        const Matrix points = sampleClusters(random, 4);
        std::vector<double> scores(9, -HUGE_VAL);
        for (int trial = 0; trial < 120; ++trial) {
            const int clusterCount = 1 + trial % 8;
            KMeans kmeans(points, clusterCount, Random(trial));
            double previousError = HUGE_VAL;
            while (kmeans.iterate(Workers(1)) > 0) {
                QVERIFY(kmeans.computeInertia() <= previousError * (1 + 1e-6));
                previousError = kmeans.computeInertia();
            }
            scores[clusterCount] = std::max(scores[clusterCount], kmeans.computeBic());
        }
        QCOMPARE(argmax(scores), 4);
    }

    void emRecoversMixtureInClutter() {
        Random random(4);
        std::vector<Vec2> points;
        for (int i = 0; i < 200; ++i) {
            points.push_back(Vec2{2, 1} + Mat2::diagonal(0.4F, 0.2F) * random.sampleNormalPair());
            points.push_back(i % 2 == 0 ? Vec2{-2, -1} + 0.25F * random.sampleNormalPair()
                                        : Vec2{random.sampleUniform(-4, 4), random.sampleUniform(-4, 4)});
        }
        MixtureFit fit(points, {.clutterDensity = 1 / 64.F, .varianceFloor = 1e-3F});
        fit.runToConvergence();
        GaussianMixture mixture = fit.mixture();
        std::ranges::sort(mixture, std::greater(), &Gaussian::weight);
        QCOMPARE(sizeOf(mixture), 2);
        VERIFY_NEAR(mixture[0].weight, 0.5, 0.05);
        VERIFY_NEAR((mixture[0].mean - Vec2{2, 1}).length(), 0, 0.08);
        VERIFY_NEAR((mixture[1].mean - Vec2{-2, -1}).length(), 0, 0.08);
        VERIFY_NEAR(std::sqrt(mixture[0].covariance.xx), 0.4, 0.06);
        VERIFY_NEAR(std::sqrt(mixture[0].covariance.yy), 0.2, 0.04);
    }

    void productOfDensitiesIsPointwise() {
        Random random(5);
        for (int trial = 0; trial < 40; ++trial) {
            const Kde a = sampleKde(random, 1 + random.sampleIndex(4), 0.1F);
            const Kde b = sampleKde(random, 1 + random.sampleIndex(4), 0.02F);
            const Kde product =
                multiplyKdes(a, b, 100, [](const Kernel& first, const Kernel&) { return first.frame.pose; });
            const Vec2 point = random.sampleNormalPair();
            VERIFY_NEAR(product.computeLogDensity(point), a.computeLogDensity(point) + b.computeLogDensity(point),
                        0.01);
        }
    }

    void pointPairLoopsMatchBruteForce() {
        forEachInstructionSet([] {
            Random random(8);
            for (const int kernelCount : {2, 7, 8, 9, 50}) {
                const Kde kde = sampleKde(random, kernelCount, 0);
                const std::vector<float> logDensities = kde.computeCentreLogDensities();
                const std::vector<float> neighbourDistances = computeNeighbourDistances(kde.kernels, kernelCount / 2);
                for (int k = 0; k < kernelCount; ++k) {
                    const Vec2 centre = kde.kernels[k].frame.centre;
                    VERIFY_NEAR(logDensities[k], kde.computeLogDensity(centre), 1e-4);
                    auto distances = mapToVector(kde.kernels, [&](const Kernel& other) {
                        return (other.frame.centre - centre).squaredLength();
                    });
                    std::ranges::sort(distances);
                    VERIFY_NEAR(neighbourDistances[k], distances[kernelCount / 2], 1e-4);
                }
            }
        });
    }

    void resamplingPreservesModeMasses() {
        const Kde bimodalKde{{{{{0, 0}}, Mat2::scaling(4), std::log(3.F)}, {{{100, 0}}, Mat2::scaling(4), 0}}};
        const Kde resampledKde = resampleKde(bimodalKde, 200, Random(6));
        QCOMPARE(sizeOf(resampledKde.kernels), 200);
        std::array<double, 2> masses{};
        for (const Kernel& kernel : resampledKde.kernels) {
            masses[kernel.frame.centre.x > 50 ? 1 : 0] += std::exp(kernel.logHeight) * kernel.covariance.scale();
        }
        VERIFY_NEAR(masses[0], 12, 1.2);
        VERIFY_NEAR(masses[1], 4, 1.2);
    }

    void svmMaximisesMargin() {
        // The support vectors are 1 and 3, so the decision function of class 1 is x - 2.
        Matrix points(4, 1);
        points.values = {-2, 1, 3, 7};
        const Matrix gram = multiplyQuantized(points, std::vector<float>(4), QuantizedMatrix(points));
        const DualSvm svm =
            trainSvm(gram, {0, 0, 1, 1}, makeIndices(4), 2, MulticlassScheme::OneVsRest, 100, Workers(1));
        for (int p = 0; p < 4; ++p) {
            VERIFY_NEAR(svm.computeClassMargins(gram.row(p))[1], points(p, 0) - 2, 0.01);
        }
    }

    void calibrationRecoversInverseTemperature() {
        Random random(7);
        const Matrix margins = sampleNormalMatrix(random, 4000, 2);
        std::vector<int> labels(margins.rows);
        for (int r = 0; r < margins.rows; ++r) {
            labels[r] = random.sampleBernoulli(softmax(margins.row(r), 2.5F)[1]) ? 1 : 0;
        }
        VERIFY_NEAR(fitInverseTemperature(margins, labels), 2.5, 0.2);
    }
};

QTEST_GUILESS_MAIN(NumericTest)
#include "numeric_test.moc"
