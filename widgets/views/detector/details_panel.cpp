#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/boxes.h"
#include "widgets/common/figure_widget.h"
#include "widgets/views/detector/overlay.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {
namespace {

void drawProperty(FigurePainter& painter, QRectF& area, const QString& name, const QString& value) {
    QRectF row = takeTop(area, 20);
    painter.drawLabel(takeRight(row, painter.measureText(value, TextStyle::Muted), 6), value, TextStyle::Compact,
                      Qt::AlignRight);
    painter.drawLabel(row, name, TextStyle::Muted);
}

void drawDetectionDetails(FigurePainter& painter, QRectF& area, DetectorViewModel& viewModel) {
    const QString& imageName = viewModel.selectedImage().name;
    const ExplainedDetection* selection = viewModel.selectedDetection();
    const QString title = imageName.isEmpty() ? Ui::tr("No image selected") : imageName;
    painter.drawLabel(takeTop(area, 22, 6), title, TextStyle::Heading);
    if (const ObjectTrace* miss = viewModel.selectedMiss()) {
        painter.drawParagraph(
            area, Ui::tr("False negative: %1. %2").arg(toQString(miss->object.label), describeMiss(*miss, viewModel)));
        return;
    }
    if (!selection || !viewModel.canDetect()) {
        painter.drawParagraph(area, viewModel.canDetect()
                                        ? Ui::tr("No detections of %1 in this image.").arg(viewModel.className())
                                        : Ui::tr("After training, the scores of the selected detection appear here."));
        return;
    }
    QRectF header = takeTop(area, 72, 8);
    const Box& box = selection->detection.box;
    painter.drawScaledImage(fitRect(toRect(box).size(), takeLeft(header, 72, 10)), toQImage(selection->window.image));
    painter.drawLabel(takeTop(header, 20), viewModel.className(), TextStyle::Strong);
    painter.drawLabel(takeTop(header, 34), formatPercent(selection->detection.score), TextStyle::Large);
    painter.drawLabel(header, viewModel.isReported(*selection) ? Ui::tr("Reported") : Ui::tr("Not reported"),
                      TextStyle::Small);
    drawProperty(painter, area, viewModel.snapshot().model.tokenProposer ? Ui::tr("Box score") : Ui::tr("Filter score"),
                 formatNumber(selection->stageScores.filterScore, 2));
    if (!selection->marginalLogOdds.empty()) {
        drawProperty(painter, area, Ui::tr("CRF log odds"), formatNumber(selection->stageScores.logOdds, 1));
    }
    const QString size = Ui::tr("%1 × %2 px").arg(formatNumber(box.width(), 0), formatNumber(box.height(), 0));
    drawProperty(painter, area, Ui::tr("Size"), size);
    takeTop(area, 4);
    painter.drawParagraph(area, describeMatch(*selection, viewModel));
}

void drawClassDetails(FigurePainter& painter, QRectF& area, const DetectorViewModel& viewModel) {
    if (!viewModel.canDetect()) {
        painter.drawLabel(takeTop(area, 22, 6), Ui::tr("No model yet"), TextStyle::Heading);
        painter.drawParagraph(area,
                              Ui::tr("Filter aspect ratios and scan sizes are estimated from the labelled boxes."));
        return;
    }
    const DetectorModel& model = viewModel.snapshot().model;
    const int classIndex = viewModel.selectedClass();
    const auto drawCount = [&](const QString& name, long count) {
        drawProperty(painter, area, name, QString::number(count));
    };
    painter.drawLabel(takeTop(area, 22, 6), viewModel.className(), TextStyle::Heading);
    drawCount(Ui::tr("Training boxes"), viewModel.snapshot().record.classes[classIndex].boxCount);
    if (model.tokenProposer) {
        drawCount(Ui::tr("Tokens per image"), model.options.pretrained.tokenCount);
    } else {
        drawCount(Ui::tr("Filters"), std::ranges::count(model.filters, classIndex, &Filter::classIndex));
    }
    if (const auto it = std::ranges::find(model.filters, classIndex, &Filter::classIndex); it != model.filters.end()) {
        const auto [minSize, maxSize] = it->sizeRange.absolute;
        const QString suffix =
            std::isinf(maxSize) ? Ui::tr(" px and up") : Ui::tr(" to %1 px").arg(formatNumber(maxSize, 0));
        drawProperty(painter, area, Ui::tr("Sizes scanned"), formatNumber(minSize, 0) + suffix);
    }
    if (model.hasCrf(classIndex)) {
        drawCount(Ui::tr("CRF edges"), sizeOf(model.rescorer->crfs[classIndex].edges));
    }
    const QString suffix = viewModel.threshold() == model.calibration.threshold ? "" : Ui::tr(" (not applied)");
    drawProperty(painter, area, Ui::tr("Threshold"), formatPercent(viewModel.threshold()) + suffix);
}

} // namespace

QWidget* createDetectorDetails(DetectorViewModel& viewModel) {
    auto* panel = new FigureWidget([&viewModel](FigurePainter& painter) {
        QRectF area = painter.bounds.adjusted(14, 12, -14, 400);
        drawDetectionDetails(painter, area, viewModel);
        takeTop(area, 6);
        painter.fillRect(takeTop(area, 1, 12), painter.theme.border);
        drawClassDetails(painter, area, viewModel);
    });
    panel->setMinimumHeight(420);
    QObject::connect(&viewModel, &DetectorViewModel::changed, panel, qOverload<>(&QWidget::update));
    return panel;
}

} // namespace partscope
