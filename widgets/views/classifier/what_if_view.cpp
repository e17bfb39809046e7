#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/belief_drawing.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"
#include "widgets/views/waterfall.h"
#include "widgets/views/what_if_controls.h"

namespace partscope {
namespace {

class WhatIfView : public ClassifierView {
public:
    explicit WhatIfView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) {
        setBody(createPerturbationLayout(createFigure(&WhatIfView::drawFigure, "what if"), sharedViewModel));
    }

private:
    Caption refreshBody() override {
        const auto& image = viewModel.selectedImage();
        if (!image.analysis || !image.displayImage || image.analysis->explanations.empty()) {
            const QString help = Ui::tr("Train or open a model and select an image. Then occlude, rotate or blur it to "
                                        "see how the prediction changes.");
            return {Ui::tr("No model or image yet"), help, false};
        }
        const QString predictedClass = image.getClassName(image.analysis->explanations[0].label);
        return {Ui::tr("%1 is predicted as %2").arg(image.name, predictedClass), kWhatIfHelp};
    }

    void drawFigure(FigurePainter& painter) {
        const auto& image = viewModel.selectedImage();
        const ClassifierAnalysis& analysis = *image.analysis;
        const ClassifierAnalysis& baseline = viewModel.baselineAnalysis() ? *viewModel.baselineAnalysis() : analysis;
        QRectF area = painter.bounds;
        QRectF sidePanel = takeRight(area, 220, 16);
        const QRectF imageRect = drawOccludableImage(painter, area, *image.displayImage, viewModel);

        const std::vector<float> probabilities = analysis.classification.value_or(Classification()).probabilities;
        std::vector<float> baselineProbabilities = baseline.classification.value_or(Classification()).probabilities;
        baselineProbabilities.resize(probabilities.size());
        const auto sums = std::views::zip_transform(std::plus(), probabilities, baselineProbabilities);
        for (const int c : argsortDescending(sums) | std::views::take(5)) {
            drawScoreChange(painter, sidePanel, image.getClassName(c), baselineProbabilities[c], probabilities[c]);
        }

        // After training restarts, the analysis may still belong to the previous model.
        const NodeId id = viewModel.selectedNode();
        const auto hasBelief = [id](const ClassifierAnalysis& source) {
            return id.graph == source.graphIndex && id.node < sizeOf(source.upwardBeliefs);
        };
        if (!hasBelief(analysis)) {
            return;
        }
        takeTop(sidePanel, 10);
        painter.drawLabel(takeTop(sidePanel, 20), formatNodeName(image.snapshot->model.getGraph(id), id.node),
                          TextStyle::Strong);
        const auto formatActivation = [id](const ClassifierAnalysis& source) {
            return formatSigned(findPeak(source.upwardBeliefs[id.node]).logDensity, 1);
        };
        const QString prefix = &baseline != &analysis && hasBelief(baseline) ? formatActivation(baseline) + " → " : "";
        painter.drawLabel(takeTop(sidePanel, 20, 4), Ui::tr("Activation %1%2").arg(prefix, formatActivation(analysis)),
                          TextStyle::Muted);
        const bool isDisabled = viewModel.disabledNodes().contains(id);
        QRectF chipRow = takeTop(sidePanel, 24, 8);
        painter.drawChip(chipRow, isDisabled ? Ui::tr("Disabled") : Ui::tr("Disable node"), isDisabled,
                         {.name = "toggle node", .onClick = [this, id] { viewModel.toggleNode(id); }});
        const int disabledCount = sizeOf(viewModel.disabledNodes());
        const QString suffix = Ui::tr(" %1 disabled.").arg(formatCountText(disabledCount, "node is", "nodes are"));
        const QString help = Ui::tr("Its belief is overlaid on the image. Select another node in any view.%1");
        painter.drawParagraph(sidePanel, help.arg(disabledCount > 0 ? suffix : ""), TextStyle::Small);
        if (!isDisabled) {
            painter.drawImage(imageRect, renderHeatMap(analysis.upwardBeliefs[id.node], analysis.image, 3));
        }
    }
};

} // namespace

const ViewDefinition kWhatIfView =
    defineView<WhatIfView>("what-if", QT_TRANSLATE_NOOP("views", "What if"), RequiredInput::Session, true);

} // namespace partscope
