#include "app/annotate/side_panel.h"

#include "widgets/annotator/class_panel.h"
#include "widgets/annotator/savings_curve.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QAbstractItemView>
#include <QCheckBox>
#include <QComboBox>

namespace partscope {

SidePanel::SidePanel(AnnotationDocument& document, ProposalController& controller, BoxEditor& editor)
    : document_(document), controller_(controller), editor_(editor),
      imageClassLabel_(createLabel(Ui::tr("Image class"), "heading")), imageClassCombo_(new QComboBox),
      classPanel_(new ClassPanel), statusLabel_(createParagraph({})), thresholdLabel_(createLabel({}, "muted")),
      thresholdSlider_(createSlider("threshold", Ui::tr("Confidence threshold"), 2, 98)),
      acceptAllButton_(createButton("accept all", {}, Ui::tr("Accept all proposals as labels (Enter)"))),
      savingsPlot_(createSavingsCurve(controller.statistics())) {
    nameWidget(imageClassCombo_, "image class", Ui::tr("Image class"),
               Ui::tr("Changing the class moves the file to that class's directory"));
    imageClassCombo_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    statusLabel_->setObjectName("assistant status");

    statusLabel_->setAlignment(Qt::AlignTop);
    statusLabel_->setFixedHeight(2 * fontMetrics().lineSpacing() + 2);
    thresholdSlider_->setToolTip(
        Ui::tr("Minimum confidence of a proposal. Tuned automatically until you move the slider."));
    thresholdLabel_->setMinimumWidth(fontMetrics().horizontalAdvance(Ui::tr("Confidence ≥ %1%").arg(88)));
    auto* enabledCheckBox = new QCheckBox(Ui::tr("On"));
    nameWidget(enabledCheckBox, "assistant", Ui::tr("Assistant"));
    enabledCheckBox->setChecked(true);
    QPushButton* uncertainButton = createButton("most uncertain", Ui::tr("Most uncertain"),
                                                Ui::tr("Go to the most uncertain unfinished image (N)"));
    enabledCheckBox->setFocusPolicy(Qt::TabFocus);
    thresholdSlider_->setFocusPolicy(Qt::TabFocus);

    QLayout* header = createRow({{createLabel(Ui::tr("Assistant"), "heading"), 1}, enabledCheckBox});
    QLayout* assistant =
        createColumn({header, statusLabel_, createRow({thresholdLabel_, {thresholdSlider_, 1}}),
                      createRow({{acceptAllButton_, 1}, uncertainButton}), createSpacing(8), savingsPlot_});
    setLayout(createColumn({imageClassLabel_, imageClassCombo_, {classPanel_, 1}, createSpacing(8), assistant},
                           {.margins = {4, 2, 4, 2}}));

    connectClassPanel();
    connect(enabledCheckBox, &QCheckBox::toggled, &controller, &ProposalController::setEnabled);
    connect(thresholdSlider_, &QSlider::valueChanged, this,
            [this](int percent) { controller_.setThreshold(percent / 100.F); });
    connect(acceptAllButton_, &QPushButton::clicked, &editor, &BoxEditor::acceptAll);
    connect(uncertainButton, &QPushButton::clicked, this, &SidePanel::uncertainImageRequested);
    connect(imageClassCombo_, &QComboBox::textActivated, this, [this](const QString& name) {
        document_.moveToClassDirectory(editor_.imageIndex(), name.toStdString());
        refreshControls();
        Q_EMIT editingFinished();
    });
    connect(&editor, &BoxEditor::stateChanged, this, &SidePanel::refreshControls);
    connect(&controller, &ProposalController::statusChanged, this, [this] {
        statusLabel_->setText(controller_.formatStatus());
        savingsPlot_->update();
    });
    refreshControls();
}

void SidePanel::connectClassPanel() {
    const auto getName = [this](int row) { return document_.classes().at(row); };
    connect(classPanel_, &ClassPanel::classSelected, this, [=, this](int row) { Q_EMIT classSelected(getName(row)); });
    connect(classPanel_, &ClassPanel::addRequested, this, [this](const QString& name) {
        document_.addClass(name.toStdString());
        Q_EMIT editingFinished();
        Q_EMIT classSelected(name.toStdString());
    });
    connect(classPanel_, &ClassPanel::renameRequested, this,
            [=, this](int row, const QString& name) { document_.renameClass(getName(row), name.toStdString()); });
    connect(classPanel_, &ClassPanel::recolourRequested, this,
            [=, this](int row, const QColor& colour) { document_.setClassColour(getName(row), colour); });
    connect(classPanel_, &ClassPanel::deleteRequested, this,
            [=, this](int row) { document_.deleteClass(getName(row)); });
}

void SidePanel::refreshControls() {
    std::vector<ClassPanel::Row> rows;
    for (const std::string& name : document_.classes()) {
        rows.push_back({toQString(name), document_.resolveClassColour(name), document_.getBoxCount(name)});
    }
    classPanel_->setClasses(rows, static_cast<int>(std::ranges::find(document_.classes(), editor_.drawingClass()) -
                                                   document_.classes().begin()));

    const int imageIndex = editor_.imageIndex();
    const auto classes = imageIndex >= 0 ? toQStringList(document_.listDirectoryClasses(imageIndex)) : QStringList();
    imageClassLabel_->setVisible(!classes.isEmpty());
    imageClassCombo_->setVisible(!classes.isEmpty());
    if (!classes.isEmpty() && !imageClassCombo_->view()->isVisible()) {
        imageClassCombo_->clear();
        imageClassCombo_->addItems(classes);
        imageClassCombo_->setCurrentText(toQString(document_.getRecord(imageIndex).path.parent_path().filename()));
    }

    const QSignalBlocker signalBlocker(thresholdSlider_);
    thresholdSlider_->setValue(static_cast<int>(std::lround(100 * controller_.threshold())));
    thresholdLabel_->setText(Ui::tr("Confidence ≥ %1%").arg(thresholdSlider_->value()));
    acceptAllButton_->setText(editor_.proposalCount() > 0 ? Ui::tr("Accept %1").arg(editor_.proposalCount())
                                                          : Ui::tr("Accept all"));
    acceptAllButton_->setEnabled(editor_.proposalCount() > 0);
    statusLabel_->setText(controller_.formatStatus());
    savingsPlot_->update();
}

} // namespace partscope
