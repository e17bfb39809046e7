#include "engine/eval/classification_results.h"
#include "tests/support/checks.h"

using namespace partscope;

class ClassResultsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void metricsMatchHandComputedValues() {
        ClassificationResults results{{"a", "b"}};
        for (const auto& [label, probabilityA] : {std::pair(0, 0.9F), {1, 0.8F}, {0, 0.7F}, {1, 0.1F}}) {
            results.addImage("", label, std::array{probabilityA, 1 - probabilityA});
        }
        QCOMPARE(results.computeAccuracy(), 75.0);
        QCOMPARE(results.computeConfusionMatrix(), (std::vector<std::vector<int>>{{2, 0}, {1, 1}}));
        QCOMPARE(computeAveragePrecision(results.computePrCurve(0)), 0.5 * 1 + 0.5 * 2 / 3);
    }
};

QTEST_GUILESS_MAIN(ClassResultsTest)
#include "class_results_test.moc"
