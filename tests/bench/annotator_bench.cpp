// Simulates an annotator who enters the ground truth of TRAIN, using AnnotationDocument and ProposalController.
// Usage: annotator_bench TRAIN [TEST [IMAGES]]
// Writes no files. docs/results.md describes the method.

#include "app/annotate/proposal_controller.h"
#include "engine/annotation/point_proposals.h"
#include "engine/core/random.h"
#include "engine/core/result.h"
#include "engine/core/text.h"
#include "engine/numeric/statistics.h"

#include <QCoreApplication>
#include <QElapsedTimer>

#include <print>

using namespace partscope;

namespace {

void waitUntilUpToDate(const ProposalController& controller) {
    while (!controller.isUpToDate()) {
        QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
}

std::string formatSummary(const std::vector<ProposalStatistics::Outcome>& outcomes) {
    ProposalStatistics::Outcome total;
    for (const ProposalStatistics::Outcome& outcome : outcomes) {
        total = {total.objectCount + outcome.objectCount, total.truePositiveCount + outcome.truePositiveCount,
                 total.falsePositiveCount + outcome.falsePositiveCount};
    }
    return std::format("{:.1f}% of manual boxes avoided, {:.2f} false proposals per box",
                       100.0 * total.truePositiveCount / total.objectCount,
                       1.0 * total.falsePositiveCount / total.objectCount);
}

/// Clicks a seeded point in the central half of each box.
void evaluateClicks(const std::vector<AnnotatedImage>& images, const std::shared_ptr<const Detector>& detector) {
    Moments firstHits;
    Moments wheelHits;
    for (const AnnotatedImage& image : images) {
        const FeatureSource source(readImage(image.path));
        for (Random random(image.name); const Annotation& object : image.objects) {
            const Vec2 point =
                object.box.toFrame().toImage({random.sampleUniform(-0.5F, 0.5F), random.sampleUniform(-0.5F, 0.5F)});
            const auto isHit = [&](const Proposal& proposal) {
                return computeIou(proposal.box, object.box) >= ProposalStatistics::kMinMatchIou;
            };
            const Proposals proposals = proposeBoxesAtPoint({detector}, nullptr, source, point);
            firstHits.add(isHit(proposals.at(0)) ? 1 : 0);
            wheelHits.add(std::ranges::any_of(proposals, isHit) ? 1 : 0);
        }
    }
    std::println("... clicks: first box correct {:.1f}%, any alternative {:.1f}%", 100 * firstHits.mean(),
                 100 * wheelHits.mean());
}

void evaluateProposals(const std::vector<AnnotatedImage>& images, const ProposalController& controller,
                       int trainingImageCount) {
    const auto detector = std::make_shared<const Detector>(controller.trainedSnapshot()->model);
    const auto outcomes = Workers().map(sizeOf(images), [&](int i) {
        return ProposalStatistics::evaluateProposals(
            computeProposals({detector}, FeatureSource(readImage(images[i].path))), controller.threshold(),
            images[i].objects);
    });
    std::println("test images after {}: {}", trainingImageCount, formatSummary(outcomes));
    if (detector->model().pretrainedExtractor) {
        evaluateClicks(images, detector);
    }
}

void simulateAnnotation(const Dataset& groundTruth, const std::vector<AnnotatedImage>& testImages, int imageCount) {
    Dataset unlabelledSet{groundTruth.root};
    for (const AnnotationRecord& record : groundTruth.records) {
        unlabelledSet.records.push_back({record.path, record.name});
    }
    AnnotationDocument document;
    WeightsSession weights;
    ProposalController controller(document, weights, Workers(), readImage);
    document.setDataset(unlabelledSet, {});
    std::vector<float> latencySeconds;
    for (int p = 0; p < imageCount; ++p) {
        // Labelling an image takes longer than encoding the next ones.
        while (controller.isPrefetching()) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        document.editImage("Draw", p,
                           [&](AnnotationRecord& record) { record.objects = groundTruth.records[p].objects; });
        QElapsedTimer timer;
        timer.start();
        controller.finishImage(p);
        controller.setCurrentImage(std::min(p + 1, sizeOf(unlabelledSet.records) - 1), -1);
        waitUntilUpToDate(controller);
        latencySeconds.push_back(timer.elapsed() / 1000.F);
        if (!testImages.empty() && controller.trainedSnapshot() && (p == 0 || p == 9 || p == 39)) {
            evaluateProposals(testImages, controller, p + 1);
        }
    }
    const auto& outcomes = controller.statistics().outcomes();
    std::println("images 2 to {}: {}", imageCount, formatSummary({outcomes.begin() + 1, outcomes.end()}));
    std::print("proposal update latency in seconds: median {:g}, maximum {:g}; medians per 20 images:",
               computeQuantile(latencySeconds, 0.5F), std::ranges::max(latencySeconds));
    for (const auto chunk : latencySeconds | std::views::chunk(20)) {
        std::print(" {:g}", computeQuantile({chunk.begin(), chunk.end()}, 0.5F));
    }
    std::println("");
}

} // namespace

int main(int argc, char** argv) try {
    const QCoreApplication application(argc, argv);
    if (argc < 2) {
        throw Error("usage: annotator_bench TRAIN [TEST [IMAGES]]");
    }
    const Dataset groundTruth = openLabels({argv[1]}, Workers());
    simulateAnnotation(groundTruth,
                       argc > 2 ? openBoxData(argv[2], Workers()).selectEvaluationImages()
                                : std::vector<AnnotatedImage>(),
                       std::clamp(argc > 3 ? QString(argv[3]).toInt() : 40, 1, sizeOf(groundTruth.records)));
} catch (const std::exception& error) {
    qCritical("%s", error.what());
    return 1;
}
