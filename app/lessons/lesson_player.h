#pragma once

#include "app/lessons/lesson_panel.h"
#include "app/session/training_session.h"

namespace partscope {

/// Plays a lesson: applies its options to a training session, and its steps to the views.
class LessonPlayer : public QObject {
    Q_OBJECT

public:
    LessonPlayer(TrainingSession& session, ViewModel& viewModel, ViewContainer& views);

    /// The caller adds it to a layout, and shows it while isActive().
    LessonPanel* panel() const { return panel_; }
    bool isActive() const { return previousOptions_.has_value(); }
    /// Throws Error if `lesson` references an unknown view, placeholder or option.
    void startLesson(const Lesson& lesson);

Q_SIGNALS:
    void activeChanged();

private:
    void showStep();

    TrainingSession& session_;
    ViewModel& viewModel_;
    ViewContainer& views_;
    LessonPanel* panel_;
    /// Restored when the lesson ends.
    std::optional<Assignments> previousOptions_;
};

} // namespace partscope
