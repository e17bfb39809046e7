#pragma once

#include "app/annotate/box_editor.h"

class QComboBox;
class QLabel;
class QPushButton;
class QSlider;

namespace partscope {

class ClassPanel;

/// The right panel of the Annotate page: the class list and the proposal controls.
class SidePanel : public QWidget {
    Q_OBJECT

public:
    SidePanel(AnnotationDocument& document, ProposalController& controller, BoxEditor& editor);

Q_SIGNALS:
    void classSelected(const std::string& name);
    void uncertainImageRequested();
    /// Keyboard focus can return to the canvas.
    void editingFinished();

private:
    void connectClassPanel();
    void refreshControls();

    AnnotationDocument& document_;
    ProposalController& controller_;
    BoxEditor& editor_;
    QLabel* imageClassLabel_;
    QComboBox* imageClassCombo_;
    ClassPanel* classPanel_;
    QLabel* statusLabel_;
    QLabel* thresholdLabel_;
    QSlider* thresholdSlider_;
    QPushButton* acceptAllButton_;
    QWidget* savingsPlot_;
};

} // namespace partscope
