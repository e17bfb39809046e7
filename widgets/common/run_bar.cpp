#include "widgets/common/run_bar.h"

#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_widget.h"

#include <QCheckBox>
#include <QComboBox>
#include <QEvent>

namespace partscope {
namespace {

/// The coordinates of `shapes` are in a 16 x 16 grid.
QIcon createIcon(const std::vector<QPolygonF>& shapes, const QColor& colour) {
    QPixmap pixmap(48, 48);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.scale(3, 3);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    for (const QPolygonF& shape : shapes) {
        painter.drawPolygon(shape);
    }
    painter.end();
    return pixmap;
}

QString formatDuration(double seconds) {
    return seconds < 90 ? formatNumber(std::ceil(seconds), 0) + " s"
                        : Ui::tr("%1 min").arg(formatNumber(seconds / 60, 0));
}

} // namespace

RunBar::RunBar()
    : trainButton_(createButton("train", Ui::tr("Train"), Ui::tr("Train, pause or resume (F5)"), "primary")),
      stepButton_(createButton("step", Ui::tr("Step"), Ui::tr("Run one step, then pause (F10)"))),
      stopButton_(createButton("stop", Ui::tr("Stop"), Ui::tr("Stop training (Shift+F5)"))),
      stageFigure_(new FigureWidget([this](FigurePainter& painter) { drawStages(painter); })),
      slowMotionBox_(new QCheckBox(Ui::tr("Slow motion"))), presetBox_(new QComboBox),
      optionsButton_(createButton("advanced", Ui::tr("Advanced…"), Ui::tr("Edit all training options"))) {
    setProperty("role", "card");
    stageFigure_->setFixedHeight(50);
    trainButton_->setFixedWidth(104);
    slowMotionBox_->setObjectName("slow motion");
    slowMotionBox_->setToolTip(Ui::tr("Delay each step and show the view that it updated"));
    nameWidget(presetBox_, "preset", Ui::tr("Preset"));
    presetBox_->setPlaceholderText(Ui::tr("Custom options"));

    setLayout(
        createRow({trainButton_, stepButton_, stopButton_, stageFigure_, slowMotionBox_, presetBox_, optionsButton_},
                  {.margins = {12, 6, 12, 6}}));
    connect(trainButton_, &QPushButton::clicked, this, [this] {
        if (mode_ == Mode::Running) {
            Q_EMIT pausePressed();
        } else {
            Q_EMIT mode_ == Mode::Paused ? resumePressed() : trainPressed();
        }
    });
    connect(stepButton_, &QPushButton::clicked, this, &RunBar::stepPressed);
    connect(stopButton_, &QPushButton::clicked, this, &RunBar::stopPressed);
    connect(slowMotionBox_, &QCheckBox::toggled, this, &RunBar::slowMotionChanged);
    connect(presetBox_, &QComboBox::activated, this,
            [this] { Q_EMIT presetSelected(presetBox_->currentData().toString()); });
    connect(optionsButton_, &QPushButton::clicked, this, &RunBar::optionsPressed);
    setMode(Mode::Ready);
}

void RunBar::setMode(Mode mode) {
    mode_ = mode;
    const bool isBusy = mode == Mode::Running || mode == Mode::Paused;
    const Theme theme = Theme::fromPalette(palette());
    const QPolygonF playShape{{4, 2.5}, {13, 8}, {4, 13.5}};
    const QString startText = mode == Mode::Paused ? Ui::tr("Resume") : Ui::tr("Train");
    trainButton_->setText(mode == Mode::Running ? Ui::tr("Pause") : startText);
    trainButton_->setIcon(mode == Mode::Running ? createIcon({QRectF(4, 3, 3, 10), QRectF(9, 3, 3, 10)}, theme.card)
                                                : createIcon({playShape}, theme.card));
    stepButton_->setIcon(createIcon({QPolygonF{{3, 3}, {10, 8}, {3, 13}}, QRectF(10.5, 3, 2.5, 10)}, theme.text));
    stopButton_->setIcon(createIcon({QRectF(3.5, 3.5, 9, 9)}, theme.text));
    // QAbstractButton::setText() clears the shortcut.
    trainButton_->setShortcut(Qt::Key_F5);
    stepButton_->setShortcut(Qt::Key_F10);
    stopButton_->setShortcut(Qt::SHIFT | Qt::Key_F5);
    trainButton_->setEnabled(isBusy || (mode == Mode::Ready && isTrainable_));
    stepButton_->setEnabled(isBusy || (mode == Mode::Ready && isTrainable_));
    stopButton_->setEnabled(isBusy);
    presetBox_->setEnabled(!isBusy);
    optionsButton_->setEnabled(!isBusy);
    stageFigure_->update();
}

void RunBar::setProgress(const Progress& progress, double elapsedSeconds) {
    progress_ = progress;
    const auto remainingSeconds = progress.estimateRemainingSeconds(elapsedSeconds);
    remainingTimeText_ = remainingSeconds ? Ui::tr("about %1 remaining").arg(formatDuration(*remainingSeconds)) : "";
    stageFigure_->update();
}

void RunBar::setTrainable(bool isTrainable) {
    isTrainable_ = isTrainable;
    setMode(mode_);
}

void RunBar::setSummary(const QString& summary) {
    summary_ = summary;
    stageFigure_->setAccessibleName(summary);
    stageFigure_->update();
}

QString RunBar::status() const {
    return mode_ == Mode::Ready ? summary_ : toQString(progress_.step);
}

void RunBar::setPresets(const std::vector<Preset>& presets) {
    QStringList lines;
    for (const Preset& preset : presets) {
        presetBox_->addItem(Ui::tr("Preset: %1").arg(toQString(preset.name)), toQString(preset.name));
        presetBox_->setItemData(presetBox_->count() - 1, toQString(preset.help), Qt::ToolTipRole);
        lines << toQString(preset.name + ": " + preset.help);
    }
    presetBox_->setToolTip(lines.join('\n'));
    presetBox_->setCurrentIndex(0);
}

void RunBar::selectPreset(const QString& name) {
    presetBox_->setCurrentIndex(presetBox_->findData(name));
}

bool RunBar::isSlowMotion() const {
    return slowMotionBox_->isChecked();
}

void RunBar::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        setMode(mode_);
    }
    QFrame::changeEvent(event);
}

void RunBar::drawStages(FigurePainter& painter) const {
    QRectF area = painter.bounds.adjusted(12, 0, -12, 0);
    if (mode_ == Mode::Ready || progress_.stages.empty()) {
        painter.drawLabel(area, status());
        painter.addHotspot(area, {.toolTip = status()});
        return;
    }
    QRectF row = takeTop(area, 27, 3);
    const double width = (row.width() + 4) / sizeOf(progress_.stages) - 4;
    for (int stageIndex = 0; stageIndex < sizeOf(progress_.stages); ++stageIndex) {
        QRectF cell = takeLeft(row, width, 4);
        painter.drawBar(takeBottom(cell, 5, 2), progress_.stageIndex + progress_.stageFraction - stageIndex,
                        painter.theme.accent);
        painter.drawLabel(cell, toQString(progress_.stages[stageIndex].name), TextStyle::Small, Qt::AlignLeft,
                          stageIndex == progress_.stageIndex ? painter.theme.text : painter.theme.muted);
    }
    const QString timeText = mode_ == Mode::Paused ? Ui::tr("Paused") : remainingTimeText_;
    painter.drawLabel(takeRight(area, painter.measureText(timeText, TextStyle::Muted), 10), timeText, TextStyle::Muted);
    painter.drawLabel(area, status(), TextStyle::Compact);
}

} // namespace partscope
