
#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/detector/overlay.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {
namespace {

QColor getScoreColour(double maxAlpha, float score) {
    const double intensity = (score + 1) / 2;
    return applyAlpha(getHeatColour(intensity), maxAlpha * std::clamp(3.75 * intensity, 0.0, 1.0));
}

class DetectionsView : public DetectorView {
public:
    explicit DetectionsView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) { setBody(figure_); }

private:
    Caption refreshBody() override {
        const auto& image = viewModel.selectedImage();
        if (!image.analysis) {
            return viewModel.createNoImageCaption();
        }
        if (!viewModel.externalSource().isEmpty()) {
            return {image.name,
                    Ui::tr("Solid boxes are from %1; dashed boxes are ground truth.").arg(viewModel.externalSource())};
        }
        if (image.analysis->scoreMaps.empty()) {
            return {image.name,
                    Ui::tr("Dashed boxes are ground truth. Press Train to see detections over the filter score map.")};
        }
        const long count = viewModel.countReported(*image.analysis);
        return {Ui::tr("%1 in %2").arg(formatCountText(count, Ui::tr("detection"), Ui::tr("detections")), image.name),
                Ui::tr("Solid boxes are detections; dashed boxes are ground truth."), true,
                Ui::tr("Click a box to select it in all views. Scroll to zoom.")};
    }

    void drawFigure(FigurePainter& painter) {
        const auto& image = viewModel.selectedImage();
        QRectF area = painter.bounds;
        QRectF footer = takeBottom(area, 26, 8);
        for (const auto& [label, flag] : {std::pair(Ui::tr("Score map"), &scoreMapVisible_),
                                          {Ui::tr("Ground truth"), &groundTruthVisible_},
                                          {Ui::tr("Below threshold"), &belowThresholdVisible_}}) {
            painter.drawChip(footer, label, *flag, [flag] { *flag = !*flag; });
        }
        const auto& scoreMaps = image.analysis->scoreMaps;
        const bool hasScoreMap = viewModel.canDetect() && viewModel.selectedClass() < sizeOf(scoreMaps);
        if (scoreMapVisible_ && hasScoreMap) {
            painter.drawColourBar(takeRight(footer, 170, 10), Ui::tr("background"), "", Ui::tr("object"));
            painter.drawLabel(footer,
                              (viewModel.snapshot().model.tokenProposer ? Ui::tr("Token score for %1")
                                                                        : Ui::tr("Filter score for %1"))
                                  .arg(viewModel.className()),
                              TextStyle::Small, Qt::AlignRight);
        }
        const QRectF imageRect = fitRect(toSize(image.analysis->imageSize), area);
        figure_->drawZoomable(painter, area, [&] {
            painter.drawScaledImage(imageRect, toQImage(*image.displayImage));
            if (scoreMapVisible_ && hasScoreMap) {
                painter.fillRect(imageRect, QColor(8, 10, 20, 50));
                // A filter responds at the centre of an object, but tokens cover all of it.
                const double maxAlpha = viewModel.snapshot().model.tokenProposer ? 0.35 : 0.8;
                painter.drawImage(imageRect, toQImage(scoreMaps[viewModel.selectedClass()],
                                                      std::bind_front(getScoreColour, maxAlpha)));
            }
            drawOverlay(painter, imageRect, viewModel, {groundTruthVisible_, belowThresholdVisible_});
        });
    }

    FigureWidget* figure_ = createFigure(&DetectionsView::drawFigure, "detections");
    bool scoreMapVisible_ = true;
    bool groundTruthVisible_ = true;
    bool belowThresholdVisible_ = false;
};

} // namespace

const ViewDefinition kDetectionsView =
    defineView<DetectionsView>("detections", QT_TRANSLATE_NOOP("views", "Detections"), RequiredInput::Image, true);

} // namespace partscope
