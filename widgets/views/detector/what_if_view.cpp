#include "widgets/base/ui_text.h"
#include "widgets/views/detector/overlay.h"
#include "widgets/views/detector/view_model.h"
#include "widgets/views/what_if_controls.h"

namespace partscope {
namespace {

class WhatIfView : public DetectorView {
public:
    explicit WhatIfView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        setBody(createPerturbationLayout(createFigure(&WhatIfView::drawFigure, "what if"), sharedViewModel));
    }

private:
    const DetectorAnalysis& baseline() const {
        return viewModel.baselineAnalysis() ? *viewModel.baselineAnalysis() : *viewModel.selectedImage().analysis;
    }

    Caption refreshBody() override {
        if (!viewModel.canDetect()) {
            const QString help = Ui::tr("Train or open a model and select an image. Then occlude or blur it, or "
                                        "disable a descriptor, to see how the scores change.");
            return {Ui::tr("No model yet"), help, false};
        }
        const auto& image = viewModel.selectedImage();
        if (!image.analysis) {
            return viewModel.createNoImageCaption();
        }
        const QString count =
            formatCountText(viewModel.countReported(*image.analysis), Ui::tr("detection"), Ui::tr("detections"));
        const QString suffix =
            viewModel.isExperimentActive() ? Ui::tr(" (originally %1)").arg(viewModel.countReported(baseline())) : "";
        return {Ui::tr("%1 in %2%3").arg(count, image.name, suffix), kWhatIfHelp};
    }

    void drawFigure(FigurePainter& painter) {
        QRectF area = painter.bounds;
        QRectF sidePanel = takeRight(area, 220, 16);
        drawOverlay(painter, drawOccludableImage(painter, area, *viewModel.selectedImage().displayImage, viewModel),
                    viewModel, {.groundTruthVisible = false, .isClickable = false});

        const DetectorModel& model = viewModel.snapshot().model;
        const auto getTopScore = [&](const DetectorAnalysis& analysis) {
            const auto getLabel = [](const ExplainedDetection& candidate) { return candidate.detection.label; };
            const auto it = std::ranges::find(analysis.detections, viewModel.selectedClass(), getLabel);
            return it == analysis.detections.end() ? 0 : it->detection.score;
        };
        drawScoreChange(painter, sidePanel, Ui::tr("Top score: %1").arg(viewModel.className()), getTopScore(baseline()),
                        getTopScore(*viewModel.selectedImage().analysis));
        drawToggles(painter, sidePanel, Ui::tr("Descriptors"), model.options.listEnabledDescriptors(),
                    &Ablation::descriptors, [](int d) { return toQString(getDetectorDescriptors()[d].name); });
        if (model.hasCrf(viewModel.selectedClass())) {
            const CrfModel& crf = model.rescorer->crfs[viewModel.selectedClass()];
            const std::vector<NodePair> edges = mapToVector(crf.edges, &Edge::nodeIndices);
            drawToggles(painter, sidePanel, Ui::tr("CRF nodes"), makeIndices(sizeOf(crf.w)), &Ablation::nodes,
                        [](int nodeIndex) { return QString::number(nodeIndex + 1); });
            drawToggles(painter, sidePanel, Ui::tr("CRF edges"), edges, &Ablation::edges,
                        [](NodePair pair) { return QString("%1–%2").arg(pair[0] + 1).arg(pair[1] + 1); });
        }
    }

    template <class Item, class Formatter>
    void drawToggles(FigurePainter& painter, QRectF& area, const QString& title, const std::vector<Item>& items,
                     std::set<Item> Ablation::* disabledItems, const Formatter& formatName) {
        painter.drawLabel(takeTop(area, 26, 2), items.empty() ? "" : title, TextStyle::Muted);
        QRectF row;
        for (const Item& item : items) {
            const auto toggleItem = [this, item, disabledItems] {
                Ablation ablation = viewModel.ablation();
                if ((ablation.*disabledItems).erase(item) == 0) {
                    (ablation.*disabledItems).insert(item);
                }
                viewModel.setAblation(ablation);
            };
            const QString name = formatName(item);
            row = row.width() < painter.measureText(name, TextStyle::Muted) + 24 ? takeTop(area, 24, 4) : row;
            painter.drawChip(row, name, !(viewModel.ablation().*disabledItems).contains(item),
                             {title + " " + name, Ui::tr("Click to enable or disable"), toggleItem});
        }
    }
};

} // namespace

const ViewDefinition kDetectorWhatIfView =
    defineView<WhatIfView>("what-if", QT_TRANSLATE_NOOP("views", "What if"), RequiredInput::Session, true);

} // namespace partscope
