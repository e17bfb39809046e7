#include "engine/annotation/label_issues.h"

#include "engine/annotation/prelabelling.h"
#include "engine/core/random.h"
#include "engine/data/image_batch.h"

namespace partscope {
namespace {

auto findAnnotatedBox(const LabelIssue& issue, auto& objects) {
    return std::ranges::find_if(objects, [&](const Annotation& object) {
        return object.box == issue.box && object.label == issue.annotatedClass;
    });
}

void addLabelIssues(std::vector<LabelIssue>& issues, const AnnotatedImage& image, const Proposals& proposals,
                    const std::vector<std::string>& modelClasses) {
    constexpr float kMinConfidence = 0.6F;
    using enum LabelIssue::Kind;
    for (const Annotation& object : image.objects) {
        if (object.isIgnored() || !std::ranges::contains(modelClasses, object.label)) {
            continue;
        }
        const auto coversObject = [&](const Proposal& p) { return computeIou(p.box, object.box) > kProposalMatchIou; };
        const auto match = std::ranges::find_if(proposals, coversObject);
        if (match == proposals.end()) {
            issues.push_back({UnconfirmedLabel, image.name, object.box, object.label, {}, kMinConfidence / 2});
        } else if (match->classes.front() != object.label && match->score > kMinConfidence) {
            issues.push_back({WrongClass, image.name, object.box, object.label, match->classes[0], 1 + match->score});
        }
    }
    for (const Proposal& proposal :
         filterPendingProposals(proposals, image.objects, image.rejectedProposals, kMinConfidence)) {
        issues.push_back({MissingLabel, image.name, proposal.box, {}, proposal.classes.front(), proposal.score});
    }
}

} // namespace

bool LabelIssue::isUnresolved(const Annotations& objects, const Annotations& rejectedProposals) const {
    return kind == Kind::MissingLabel
               ? !filterPendingProposals({{box, 1, {predictedClass}}}, objects, rejectedProposals, 0).empty()
               : findAnnotatedBox(*this, objects) != objects.end();
}

void LabelIssue::applySuggestion(Annotations& objects) const {
    const auto it = findAnnotatedBox(*this, objects);
    if (kind == Kind::MissingLabel) {
        objects.push_back({predictedClass, box.rounded()});
    } else if (it != objects.end() && kind == Kind::WrongClass) {
        it->label = predictedClass;
    } else if (it != objects.end()) {
        objects.erase(it);
    }
}

std::vector<LabelIssue> findLabelIssues(const BoxData& dataset, const std::shared_ptr<const TokenEncoder>& encoder,
                                        const ImageLoader& loadImage, const Workers& workers, Observer& observer) {
    constexpr int kMaxTrainingImages = 200;
    std::array<std::vector<AnnotatedImage>, 2> folds;
    for (int i = 0;
         const AnnotatedImage& image : dataset.train | std::views::filter(&AnnotatedImage::isFullyLabelled)) {
        folds[i++ % 2].push_back(image);
    }
    const auto hasNoBoxes = [](const AnnotatedImage& image) { return image.objects.empty(); };
    if (std::ranges::all_of(folds[0], hasNoBoxes) || std::ranges::all_of(folds[1], hasNoBoxes)) {
        throw Error("Finding label errors requires at least 2 finished images with boxes.");
    }
    std::vector<LabelIssue> issues;
    for (const int testFold : {0, 1}) {
        Observer nullObserver;
        const auto reportProgress = [&](double fraction, const std::string& step) {
            observer.onStepFinished({{{"Checking"}}, 0, (testFold + fraction) / 2, step}, {});
        };
        reportProgress(0, "training on half of the images");
        const BoxData trainingSet{dataset.root, dataset.classes,
                                  Random("half").sampleElements(folds[1 - testFold], kMaxTrainingImages)};
        const auto detector = std::make_shared<const Detector>(
            DetectorTrainer(loadImage).train(createAssistRequest(trainingSet, encoder), workers, nullObserver)->model);
        ProgressObserver foldObserver([&](const Progress& progress) {
            reportProgress(0.6 + 0.4 * progress.stageFraction, "checked " + progress.step);
        });
        const auto propose = [&](Image pixels) {
            return computeProposals({detector}, FeatureSource(std::move(pixels)));
        };
        const auto addIssues = [&](const AnnotatedImage& image, const Proposals& proposals) {
            addLabelIssues(issues, image, proposals, detector->model().classes);
        };
        processImageFiles(folds[testFold], loadImage, workers, foldObserver, "Checking", propose, addIssues);
    }
    std::ranges::stable_sort(issues, std::greater(), &LabelIssue::severity);
    return issues;
}

} // namespace partscope
