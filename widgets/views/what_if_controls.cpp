#include "widgets/views/what_if_controls.h"

#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QCheckBox>

namespace partscope {
namespace {

struct SliderSpec {
    QString name;
    float ImagePerturbation::* field;
    int minimum;
    int maximum;
    /// The change in `field` per slider step.
    float stepSize;
    const char* suffix;
};

} // namespace

QLayout* createPerturbationLayout(QWidget* figure, ViewModel& viewModel) {
    const std::array<SliderSpec, 3> specs{{{Ui::tr("Rotate"), &ImagePerturbation::rotationDegrees, -180, 180, 1, "°"},
                                           {Ui::tr("Scale"), &ImagePerturbation::zoom, 40, 250, 0.01F, "%"},
                                           {Ui::tr("Blur"), &ImagePerturbation::blurSigma, 0, 20, 0.1F, ""}}};
    auto* row = new QHBoxLayout;
    for (const SliderSpec& spec : specs) {
        auto* slider = createSlider(spec.name, spec.name, spec.minimum, spec.maximum);
        QLabel* label = createLabel({}, "muted");

        label->setMinimumWidth(label->fontMetrics().horizontalAdvance(spec.name + " -888"));
        row->addWidget(label);
        row->addWidget(slider, 1);
        row->addSpacing(8);
        const auto syncSlider = [&viewModel, spec, slider, label] {
            const QSignalBlocker blocker(slider);
            slider->setValue(static_cast<int>(std::lround(viewModel.perturbation().*spec.field / spec.stepSize)));
            label->setText(QString("%1 %2%3").arg(spec.name).arg(slider->value()).arg(spec.suffix));
        };
        syncSlider();
        QObject::connect(&viewModel, &ViewModel::experimentChanged, slider, syncSlider);
        QObject::connect(slider, &QSlider::valueChanged, &viewModel, [&viewModel, spec](int sliderValue) {
            viewModel.modifyPerturbation(
                [&](ImagePerturbation& perturbation) { perturbation.*spec.field = sliderValue * spec.stepSize; });
        });
    }
    auto* greyscaleBox = new QCheckBox(Ui::tr("Greyscale"));
    greyscaleBox->setObjectName("greyscale");
    QPushButton* resetButton = createButton("reset", Ui::tr("Reset"));
    resetButton->setEnabled(false);
    row->addWidget(greyscaleBox);
    row->addWidget(resetButton);
    QObject::connect(greyscaleBox, &QCheckBox::clicked, &viewModel, [&viewModel](bool isChecked) {
        viewModel.modifyPerturbation([&](ImagePerturbation& perturbation) { perturbation.isGreyscale = isChecked; });
    });
    QObject::connect(resetButton, &QPushButton::clicked, &viewModel, &ViewModel::resetExperiment);
    QObject::connect(&viewModel, &ViewModel::experimentChanged, resetButton, [&viewModel, greyscaleBox, resetButton] {
        greyscaleBox->setChecked(viewModel.perturbation().isGreyscale);
        resetButton->setEnabled(viewModel.isExperimentActive());
    });
    return createColumn({{figure, 1}, row}, {.spacing = 10});
}

QRectF drawOccludableImage(FigurePainter& painter, const QRectF& area, const Image& image, ViewModel& viewModel) {
    const QRectF imageRect = fitRect(toSize(image), area);
    painter.drawScaledImage(imageRect, toQImage(image));
    const auto addOcclusion = [&viewModel](QPointF position) {
        viewModel.modifyPerturbation([&](ImagePerturbation& perturbation) {
            perturbation.occlusionCentres.emplace_back(position.x(), position.y());
        });
    };
    painter.addHotspot(imageRect, {.name = "image", .onDrag = addOcclusion});
    return imageRect;
}

void drawScoreChange(FigurePainter& painter, QRectF& area, const QString& name, double baselineScore, double score) {
    QRectF row = takeTop(area, 18, 1);
    const QString scoreText = formatPercent(score);
    const QString baselineText = formatPercent(baselineScore);
    painter.drawLabel(takeRight(row, 84), baselineText == scoreText ? scoreText : baselineText + " → " + scoreText,
                      TextStyle::Compact, Qt::AlignRight);
    painter.drawLabel(row, name, TextStyle::Muted);
    const QRectF bar = takeTop(area, 5, 7);
    painter.drawBar(bar, score, painter.theme.accent);
    painter.fillRect(QRectF(bar.left() + baselineScore * (bar.width() - 2), bar.top() - 2, 2, 9), painter.theme.text);
}

} // namespace partscope
