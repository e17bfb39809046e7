#include "engine/eval/error_analysis.h"
#include "tests/support/checks.h"

using namespace partscope;

class ErrorAnalysisTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void analysisCategorisesErrorsAtEachThreshold() {
        using enum DetectionOutcome;
        const Annotations groundTruth{{"cat", {0, 0, 10, 10}},
                                      {"dog", {20, 0, 30, 10}},
                                      {"cat", {40, 0, 50, 10}},
                                      {"cat", {60, 0, 70, 10}, true}};
        const ErrorAnalysis analysis({"cat", "dog"}, {{groundTruth,
                                                       {{0, 0.9F, {0, 0, 10, 10}},
                                                        {0, 0.8F, {0, 0, 10, 9}},
                                                        {0, 0.7F, {20, 0, 30, 10}},
                                                        {0, 0.6F, {45, 0, 55, 10}},
                                                        {0, 0.5F, {90, 0, 99, 9}},
                                                        {0, 0.45F, {60, 0, 70, 10}},
                                                        {0, 0.2F, {40, 0, 50, 10}}}}});
        const auto listOutcomes = [&](float threshold, int classIndex) {
            std::vector<DetectionOutcome> outcomes;
            std::ranges::transform(analysis.listOutcomes(threshold, classIndex), std::back_inserter(outcomes),
                                   &EvaluatedDetection::outcome);
            return outcomes;
        };
        QVERIFY((listOutcomes(0.4F, -1) == std::vector{TruePositive, Duplicate, WrongClass, LocalisationError,
                                                       Background, FalseNegative, FalseNegative}));
        QVERIFY((listOutcomes(0.95F, 0) == std::vector{FalseNegative, FalseNegative}));
        QVERIFY((listOutcomes(0, 1) == std::vector{FalseNegative}));
        VERIFY_NEAR(countOutcomes(analysis.listOutcomes(0.4F, -1)).f1(), 2 / (5.0 + 3), 1e-9);
        QCOMPARE(analysis.computePrCurve(0).size(), 6);
        for (const PrPoint& point : analysis.computePrCurve(0)) {
            VERIFY_NEAR(countOutcomes(analysis.listOutcomes(point.threshold, 0)).precision(), point.precision, 1e-9);
            VERIFY_NEAR(countOutcomes(analysis.listOutcomes(point.threshold, 0)).recall(), point.recall, 1e-9);
        }
    }
};

QTEST_GUILESS_MAIN(ErrorAnalysisTest)
#include "error_analysis_test.moc"
