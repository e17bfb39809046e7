#include "app/lessons/lesson_player.h"

#include "app/lessons/template_variables.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/views/classifier/view_model.h"

namespace partscope {

LessonPlayer::LessonPlayer(TrainingSession& session, ViewModel& viewModel, ViewContainer& views)
    : session_(session), viewModel_(viewModel), views_(views), panel_(new LessonPanel(views)) {
    connect(panel_, &LessonPanel::stepChanged, this, &LessonPlayer::showStep);
    connect(panel_, &LessonPanel::demoRequested, &session, &TrainingSession::openDemo);
    connect(panel_, &LessonPanel::openDirectoryRequested, this, [this] {
        promptForDirectory(panel_, Ui::tr("Open a dataset"),
                           [this](const QString& directory) { session_.openAndTrain(toPath(directory)); });
    });
    connect(panel_, &LessonPanel::lessonEnded, this, [this] {
        session_.setOptions("default", std::exchange(previousOptions_, std::nullopt).value_or(Assignments()));
        Q_EMIT activeChanged();
    });
    connect(&session, &TrainingSession::modelChanged, this, [this](bool isNewRun) {
        if (isNewRun && isActive()) {
            showStep();
        }
    });
    connect(&viewModel, &ViewModel::changed, this, [this] {
        if (isActive()) {
            panel_->setVariables(computeTemplateVariables(viewModel_));
        }
    });
}

void LessonPlayer::startLesson(const Lesson& lesson) {
    validateLesson(lesson, views_.listIds(), computeTemplateVariables(viewModel_));
    const Assignments options = session_.options();
    // The text of a lesson must not depend on whether the weights are installed.
    session_.setOptions("fast", lesson.options);
    if (!isActive()) {
        previousOptions_ = options;
        Q_EMIT activeChanged();
    }
    panel_->startLesson(lesson);
}

void LessonPlayer::showStep() {
    const Lesson::Step& step = panel_->currentStep();
    viewModel_.setFollowingTraining(false);
    views_.showView(step.view);
    auto* classifier = dynamic_cast<ClassifierViewModel*>(&viewModel_);
    if (classifier && classifier->hasGraphs() && step.selection != Lesson::Selection::Unchanged) {
        // Use the selected image's class, so that the node can be detected in that image.
        const ClassifierSnapshot& snapshot = classifier->snapshot();
        const int graphIndex =
            std::max(0, findNameIndex(snapshot.model.classes(), classifier->selectedImage().trueClass.toStdString()));
        const bool isWord = step.selection == Lesson::Selection::Word;
        classifier->selectNode(isWord ? NodeId{graphIndex, 0} : snapshot.findMostDiscriminativeNode(graphIndex));
    }
}

} // namespace partscope
