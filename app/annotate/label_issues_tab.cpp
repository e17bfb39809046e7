#include "app/annotate/label_issues_tab.h"

#include "widgets/base/ui_text.h"

namespace partscope {
namespace {

QString formatCaption(const LabelIssue& issue) {
    switch (issue.kind) {
    case LabelIssue::Kind::WrongClass:
        return Ui::tr("%1?\nlabelled %2").arg(toQString(issue.predictedClass), toQString(issue.annotatedClass));
    case LabelIssue::Kind::MissingLabel:
        return Ui::tr("%1?\nmissing label").arg(toQString(issue.predictedClass));
    case LabelIssue::Kind::UnconfirmedLabel:
        break;
    }
    return Ui::tr("%1\nnot detected").arg(toQString(issue.annotatedClass));
}

} // namespace

LabelIssuesTab::LabelIssuesTab(AnnotationDocument& annotationDocument, EncoderLoader loadEncoder,
                               const Workers& workers)
    : CropTab("label issues", annotationDocument), loadEncoder_(std::move(loadEncoder)),
      taskQueue_([this](const QString& message) { finishSearch({}, message); }, workers) {
    const auto applySuggestion = [this](Annotations& objects, int row) {
        visibleIssues_[row].applySuggestion(objects);
    };
    addButton(Ui::tr("Apply suggestions"), Ui::tr("Relabel, add or delete the selected boxes as the model suggests"),
              true, [=, this] { editCrops(Ui::tr("Fix label issues"), grid->selectedRows(), applySuggestion); });
    searchButton_ =
        addButton(Ui::tr("Find issues"), Ui::tr("Check every finished image"), false, [this] { startSearch(); });
    connect(&document, &AnnotationDocument::datasetOpened, this, [this] {
        taskQueue_.cancel();
        finishSearch({}, {});
    });
    connect(&document, &AnnotationDocument::classRenamed, this, [this](const auto& oldName, const auto& newName) {
        for (LabelIssue& issue : issues_ ? std::span(*issues_) : std::span<LabelIssue>()) {
            issue.annotatedClass = issue.annotatedClass == oldName ? newName : issue.annotatedClass;
            issue.predictedClass = issue.predictedClass == oldName ? newName : issue.predictedClass;
        }
    });

    connect(grid, &CropGrid::doubleClicked, this, [this](const QModelIndex& index) {
        const LabelIssue issue = visibleIssues_[index.row()];
        Q_EMIT boxActivated(grid->getCrop(index.row()).imageIndex, issue.box, issue.predictedClass);
    });
}

void LabelIssuesTab::startSearch() {
    BoxData dataset{document.dataset().root, document.classes()};
    for (const AnnotationRecord& record : document.dataset().records) {
        if (record.reviewStatus == ReviewStatus::Reviewed && !record.isMissing) {
            dataset.train.push_back(record.toAnnotatedImage());
        }
    }
    const auto showProgress = taskQueue_.wrapCallback([this](const Progress& progress) {
        setCaption(Ui::tr("Searching… %1%").arg(formatNumber(100 * progress.computeFraction(), 0)),
                   Ui::tr("You can continue labelling."));
    });
    const auto findIssues = [dataset = std::move(dataset), showProgress,
                             loadEncoder = loadEncoder_](const Workers& workers) {
        ProgressObserver observer(showProgress);
        return findLabelIssues(dataset, loadEncoder(), readImage, workers, observer);
    };
    searchButton_->setEnabled(false);
    taskQueue_.enqueue(findIssues, [this](std::vector<LabelIssue> issues) { finishSearch(std::move(issues), {}); });
}

void LabelIssuesTab::finishSearch(std::optional<std::vector<LabelIssue>> issues, const QString& errorMessage) {
    searchButton_->setEnabled(document.isLoaded());
    issues_ = std::move(issues);
    errorMessage_ = errorMessage;
    invalidate();
}

void LabelIssuesTab::populateGrid() {
    const auto& records = document.dataset().records;
    std::map<std::string_view, int> indicesByName;
    for (int p = 0; issues_ && p < sizeOf(records); ++p) {
        indicesByName[records[p].name] = p;
    }
    std::vector<Crop> crops;
    visibleIssues_.clear();
    for (const LabelIssue& issue : issues_.value_or(std::vector<LabelIssue>())) {
        const AnnotationRecord& record = records[indicesByName[issue.imageName]];
        if (issue.isUnresolved(record.objects, record.rejectedProposals) && record.name == issue.imageName &&
            (issue.predictedClass.empty() || document.getBoxCount(issue.predictedClass) > 0)) {
            visibleIssues_.push_back(issue);
            crops.push_back({record.path, issue.box, formatCaption(issue), indicesByName[issue.imageName]});
        }
    }
    const QString methodText = Ui::tr(
        "Two-fold cross-validation: each half of the finished images is checked by a detector trained on the other.");
    if (issues_) {
        const QString help = Ui::tr("Sorted by confidence; suggestions can be wrong. Double-click to open the image.");
        setCaption(formatCountText(sizeOf(crops), Ui::tr("possible label issue"), Ui::tr("possible label issues")),
                   crops.empty() ? methodText : help);
    } else {
        const QString help = Ui::tr("%1 Wrong classes, missing labels and spurious boxes are listed here.");
        setCaption(Ui::tr("Label issues"), errorMessage_.isEmpty() ? help.arg(methodText) : errorMessage_);
    }
    grid->setCrops(std::move(crops));
}

} // namespace partscope
