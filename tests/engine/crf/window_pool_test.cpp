#include "engine/core/random.h"
#include "engine/crf/graph/window_pool.h"
#include "tests/support/checks.h"

using namespace partscope;

namespace {

/// For each of 2,000 images, 10 candidates of class 0 and one of class 1. A higher score is more often correct.
std::vector<std::vector<PoolWindow>> sampleCandidates() {
    Random random("candidates");
    return mapIndices(2000, [&](int imageIndex) {
        const float samplingKey = -std::log(1 - random.sampleUniform());
        return mapIndices(11, [&](int i) {
            const float score = random.sampleUniform(-1, kHighConfidenceScore);
            PoolWindow window{.source = PoolWindow::Source::Candidate,
                              .candidate = {.filterScores = {kMinFilterScore, kMinFilterScore}},
                              .classIous = {0, 0},
                              .imageGroup = computeFingerprint(imageIndex),
                              .samplingKey = samplingKey};
            window.candidate.filterScores[i / 10] = i < 10 ? score : -1;
            window.classIous[i / 10] = random.sampleBernoulli(score + 1) ? 0.8F : 0;
            return window;
        });
    });
}

WindowPool createPool() {
    WindowPool pool;
    pool.setCapacity(2, 3000);
    return pool;
}

} // namespace

class WindowPoolTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void weightedSampleEstimatesCandidateCounts() {
        WindowPool pool = createPool();
        int correctCount = 0;
        for (const std::vector<PoolWindow>& windows : sampleCandidates()) {
            correctCount +=
                std::ranges::count_if(windows, [](const PoolWindow& window) { return window.getIou(0) > 0; });
            pool.addWindows(windows);
        }
        const std::vector<ClassSample> samples = pool.selectSamples();
        QVERIFY(sizeOf(samples[0].windowIndices) <= 3000);
        std::array<double, 2> estimates{};
        for (const auto [w, weight] : std::views::zip(samples[0].windowIndices, samples[0].candidateWeights)) {
            estimates.at(pool.windows()[w].getIou(0) > 0 ? 1 : 0) += weight;
        }
        VERIFY_NEAR(estimates[1] / correctCount, 1, 0.15);
        VERIFY_NEAR(estimates[0] / (20'000 - correctCount), 1, 0.15);
        // The higher scores of class 0 do not displace the candidates of class 1.
        QCOMPARE(samples[1].candidateWeights.size(), samples[0].candidateWeights.size());
    }

    void sampleIsIndependentOfEarlyDiscarding() {
        WindowPool streamingPool = createPool();
        WindowPool batchPool = createPool();
        const auto candidates = sampleCandidates();
        for (const std::vector<PoolWindow>& windows : candidates) {
            streamingPool.addWindows(filterToVector(
                windows, [&](const PoolWindow& window) { return streamingPool.canAdmitCandidate(window); }));
        }
        batchPool.addWindows({std::from_range, candidates | std::views::join});
        for (const auto& [actual, expected] :
             std::views::zip(streamingPool.selectSamples(), batchPool.selectSamples())) {
            QCOMPARE(actual.windowIndices, expected.windowIndices);
            QCOMPARE(actual.candidateWeights, expected.candidateWeights);
        }
    }
};

QTEST_GUILESS_MAIN(WindowPoolTest)
#include "window_pool_test.moc"
