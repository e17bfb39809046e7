#include "app/lessons/lesson_panel.h"

#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QGridLayout>
#include <QScrollArea>

namespace partscope {

LessonPanel::LessonPanel(const ViewContainer& views)
    : views_(views), titleLabel_(createParagraph({}, "heading")), progressLabel_(createParagraph({})),
      textLabel_(createParagraph({}, "")), formulaLabel_(createParagraph({}, "formula")),
      taskLabel_(createParagraph({}, "task")), backButton_(createButton("lesson back", Ui::tr("Back"))),
      nextButton_(createButton("lesson next", Ui::tr("Next"), {}, "primary")) {
    setObjectName("lesson");
    progressLabel_->setObjectName("lesson progress");
    textLabel_->setObjectName("lesson text");
    formulaLabel_->setObjectName("lesson formula");
    auto* page = new QWidget;
    page->setLayout(createColumn({titleLabel_, progressLabel_, textLabel_, formulaLabel_, taskLabel_, createStretch()},
                                 {.margins = {}, .spacing = 10}));
    auto* scrollArea = new QScrollArea;
    scrollArea->setWidgetResizable(true);
    scrollArea->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scrollArea->setWidget(page);
    QPushButton* exitButton =
        createButton("lesson exit", Ui::tr("Exit"), Ui::tr("End the lesson and keep the model"), "flat");
    QLayout* buttons = createRow({exitButton, createStretch(), backButton_, nextButton_});
    setLayout(createColumn({{scrollArea, 1}, buttons, createSpacing(8), createDatasetControls()},
                           {.margins = {12, 8, 12, 10}}));

    connect(exitButton, &QPushButton::clicked, this, &LessonPanel::lessonEnded);
    connect(backButton_, &QPushButton::clicked, this, [this] { showStep(stepIndex_ - 1); });
    connect(nextButton_, &QPushButton::clicked, this,
            [this] { stepIndex_ + 1 < sizeOf(lesson_.steps) ? showStep(stepIndex_ + 1) : lessonEnded(); });
}

QLayout* LessonPanel::createDatasetControls() {
    auto* grid = new QGridLayout;
    grid->setVerticalSpacing(2);
    int row = 0;
    for (const auto& [name, field] : {std::pair(Ui::tr("Clutter"), &Difficulty::clutter),
                                      {Ui::tr("Occlusion"), &Difficulty::occlusion},
                                      {Ui::tr("Rotation"), &Difficulty::rotation}}) {
        QSlider* slider = createSlider(name, name, 0, 6);
        slider->setPageStep(1);
        slider->setValue(2);
        connect(slider, &QSlider::valueChanged, this, [this, field](int value) { difficulty_.*field = value / 2.F; });
        grid->addWidget(createLabel(name, "muted"), row, 0);
        grid->addWidget(slider, row++, 1);
    }
    QPushButton* regenerateButton =
        createButton("regenerate", Ui::tr("Regenerate demo"),
                     Ui::tr("Regenerate the synthetic images with these settings and train on them"));
    QPushButton* openButton =
        createButton("open dataset", Ui::tr("Use my dataset…"), Ui::tr("Run this lesson on your own images"));
    connect(regenerateButton, &QPushButton::clicked, this, [this] { Q_EMIT demoRequested(difficulty_); });
    connect(openButton, &QPushButton::clicked, this, &LessonPanel::openDirectoryRequested);
    grid->addLayout(createRow({regenerateButton, openButton}, {{0, 6, 0, 0}, 6}), row, 0, 1, 2);
    return grid;
}

void LessonPanel::startLesson(Lesson lesson) {
    lesson_ = std::move(lesson);
    titleLabel_->setText(lesson_.title);
    showStep(0);
    Q_EMIT demoRequested(difficulty_);
}

void LessonPanel::showStep(int stepIndex) {
    stepIndex_ = stepIndex;
    backButton_->setEnabled(stepIndex > 0);
    nextButton_->setText(stepIndex + 1 < sizeOf(lesson_.steps) ? Ui::tr("Next") : Ui::tr("Finish"));
    const QString progress = Ui::tr("Step %1 of %2 · ← see “%3”").arg(stepIndex + 1).arg(lesson_.steps.size());
    progressLabel_->setText(progress.arg(views_.getTitle(currentStep().view)));
    setVariables(variables_);
    Q_EMIT stepChanged();
}

void LessonPanel::setVariables(TemplateVariables variables) {
    variables_ = std::move(variables);
    textLabel_->setText(expandTemplate(currentStep().text, variables_));
    formulaLabel_->setText(expandTemplate(currentStep().formula, variables_));
    formulaLabel_->setVisible(!currentStep().formula.isEmpty());
    taskLabel_->setText(Ui::tr("Try it: %1").arg(expandTemplate(currentStep().task, variables_)));
    taskLabel_->setVisible(!currentStep().task.isEmpty());
}

} // namespace partscope
