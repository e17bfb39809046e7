#pragma once

#include "engine/core/option_table.h"
#include "engine/core/progress.h"

#include <QFrame>

class QCheckBox;
class QComboBox;
class QPushButton;

namespace partscope {

class FigureWidget;

/// The training controls (train, pause, step, stop), the per-stage progress and the preset selector.
class RunBar : public QFrame {
    Q_OBJECT

public:
    enum class Mode { Ready, Running, Paused, Stopping };

    RunBar();

    void setPresets(const std::vector<Preset>& presets);

    void setMode(Mode mode);
    Mode mode() const { return mode_; }
    void setProgress(const Progress& progress, double elapsedSeconds);
    /// Set to true when training data is loaded.
    void setTrainable(bool isTrainable);
    /// Displayed while no run is active.
    void setSummary(const QString& summary);
    /// The description of the current step, or the summary in Mode::Ready.
    QString status() const;
    /// An empty `name` indicates options that match no preset.
    void selectPreset(const QString& name);
    bool isSlowMotion() const;

Q_SIGNALS:
    void trainPressed();
    void pausePressed();
    void resumePressed();
    void stepPressed();
    void stopPressed();
    void slowMotionChanged(bool enabled);
    void presetSelected(const QString& name);
    void optionsPressed();

protected:
    void changeEvent(QEvent* event) override;

private:
    void drawStages(class FigurePainter& painter) const;

    Mode mode_ = Mode::Ready;
    bool isTrainable_ = false;
    Progress progress_;
    QString summary_;
    QString remainingTimeText_;
    QPushButton* trainButton_;
    QPushButton* stepButton_;
    QPushButton* stopButton_;
    FigureWidget* stageFigure_;
    QCheckBox* slowMotionBox_;
    QComboBox* presetBox_;
    QPushButton* optionsButton_;
};

} // namespace partscope
