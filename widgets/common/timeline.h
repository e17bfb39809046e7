#pragma once

#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

namespace partscope {

/// A slider that seeks through the frames of a training run. Hidden unless there are at least two.
class Timeline : public QWidget {
    Q_OBJECT

public:
    Timeline() : slider_(createSlider("timeline", Ui::tr("Timeline"), 0, 0)), stepLabel_(new ElidedLabel("muted")) {
        slider_->setToolTip(Ui::tr("Seek through the training run. All views update."));
        slider_->setPageStep(3);
        setLayout(createRow({createLabel(Ui::tr("Timeline"), "muted"), {slider_, 3}, {stepLabel_, 2}},
                            {.margins = {14, 0, 14, 4}}));
        connect(slider_, &QSlider::valueChanged, this, &Timeline::frameSelected);
    }

    /// `steps` describes each frame. Emits no signal.
    void setFrames(const QStringList& steps, int frameIndex) {
        const QSignalBlocker signalBlocker(slider_);
        slider_->setRange(0, static_cast<int>(steps.size()) - 1);
        slider_->setValue(frameIndex);
        stepLabel_->setText(steps.value(frameIndex));
        setVisible(steps.size() > 1);
    }

Q_SIGNALS:
    void frameSelected(int frameIndex);

private:
    QSlider* slider_;
    QLabel* stepLabel_;
};

} // namespace partscope
