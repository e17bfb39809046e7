#pragma once

#include "app/lessons/lesson.h"
#include "engine/core/sequences.h"
#include "engine/synthetic/difficulty.h"
#include "widgets/views/view_container.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace partscope {

/// Displays a lesson one step at a time, beside the views.
class LessonPanel : public QWidget {
    Q_OBJECT

public:
    /// `views` provides the titles of the views.
    explicit LessonPanel(const ViewContainer& views);

    void startLesson(Lesson lesson);
    void setVariables(TemplateVariables variables);
    /// Moves by `offset` steps, clamped to the first and the last step.
    void advanceStep(int offset) { showStep(std::clamp(stepIndex_ + offset, 0, sizeOf(lesson_.steps) - 1)); }
    const Lesson::Step& currentStep() const { return lesson_.steps[stepIndex_]; }

Q_SIGNALS:
    void stepChanged();
    void demoRequested(const partscope::Difficulty& difficulty);
    void openDirectoryRequested();
    void lessonEnded();

private:
    QLayout* createDatasetControls();
    void showStep(int stepIndex);

    const ViewContainer& views_;
    Lesson lesson_;
    int stepIndex_ = 0;
    TemplateVariables variables_;
    Difficulty difficulty_;
    QLabel* titleLabel_;
    QLabel* progressLabel_;
    QLabel* textLabel_;
    QLabel* formulaLabel_;
    QLabel* taskLabel_;
    QPushButton* backButton_;
    QPushButton* nextButton_;
};

} // namespace partscope
