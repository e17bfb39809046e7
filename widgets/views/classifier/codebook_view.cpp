#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/plots/chart.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"

#include <QGridLayout>

namespace partscope {
namespace {

using Style = ChartContent::Series::Style;

ChartContent createBicChart(const std::vector<BicPoint>& curve, const Theme& theme) {
    const BicPoint bestPoint = std::ranges::max(curve, {}, &BicPoint::bic);
    ChartContent::Series line{.colour = theme.accent, .style = Style::MarkedLine};
    for (const BicPoint& point : curve) {
        line.points.append({static_cast<double>(point.wordCount), (point.bic - bestPoint.bic) / 1000});
    }
    const QPointF peak(bestPoint.wordCount, 0);
    return {.x = {.label = Ui::tr("Words"), .hasIntegerTicks = true},
            .y = {Ui::tr("BIC minus maximum (thousands)")},
            .series = {line, {Ui::tr("Selected"), theme.getCategoryColour(1), Style::Ring, {peak}, 12}},
            .legendCorner = Qt::AlignBottom | Qt::AlignRight};
}

ChartContent createConvergenceChart(const std::vector<float>& distortions, const Theme& theme) {
    ChartContent::Series line{.colour = theme.accent, .style = Style::MarkedLine};
    for (int i = 0; i < sizeOf(distortions); ++i) {
        line.points.append({i + 1.0, distortions[i]});
    }
    const ChartContent::Axis x{Ui::tr("k-means iteration"), {{0.5, std::max(10, sizeOf(distortions)) + 0.5}}, true};
    return {x, {Ui::tr("Mean squared distance")}, {line}};
}

class CodebookView : public ClassifierView {
public:
    explicit CodebookView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) {
        auto* memberFigure = createFigure(&CodebookView::drawMembers);
        memberFigure->setFixedSize(220, 236);
        chart_->setFixedWidth(220);

        auto* grid = new QGridLayout;
        grid->setHorizontalSpacing(16);
        grid->addWidget(wordFigure_, 0, 0, 2, 1);
        grid->addWidget(memberFigure, 0, 1);
        grid->addWidget(chart_, 1, 1);
        setBody(grid);
    }

private:
    const CodebookRecord& codebook() const {
        return *viewModel.snapshot().record.classes[viewModel.selectedNode().graph].codebook;
    }

    Caption refreshBody() override {
        if (!viewModel.hasGraphs()) {
            return {Ui::tr("No codebook yet"),
                    Ui::tr("Press Train to cluster each class's regions into visual words with k-means."), false};
        }
        const Theme theme = Theme::fromPalette(palette());
        chart_->setContent(codebook().bicCurve.empty() ? createConvergenceChart(codebook().distortions, theme)
                                                       : createBicChart(codebook().bicCurve, theme));
        const ClassGraph& graph = viewModel.graph();
        return {Ui::tr("%1 of %2").arg(formatCountText(graph.wordCount, "visual word"), toQString(graph.name)),
                Ui::tr("Each tile is the %1 patch of a cluster, largest first; its bar shows the cluster size.")
                    .arg(viewModel.snapshot().model.options.usesPretrained() ? Ui::tr("most typical") : Ui::tr("mean")),
                true, Ui::tr("Click a word to see its members.")};
    }

    void drawWords(FigurePainter& painter) {
        const std::vector<int>& memberCounts = codebook().memberCounts;
        const Grid grid = Grid::fitToArea(painter.bounds.adjusted(3, 3, 0, 0), sizeOf(memberCounts), 72);
        wordFigure_->drawZoomable(painter, painter.bounds, [&] {
            for (int wordIndex = 0; wordIndex < sizeOf(memberCounts); ++wordIndex) {
                QRectF cell = grid.getCell(wordIndex, grid.pitch / 12);
                QRectF bar = takeBottom(cell, grid.pitch / 14, grid.pitch / 40);
                const double width = bar.width() * memberCounts[wordIndex] / memberCounts.front();
                painter.fillRect(takeLeft(bar, width), painter.theme.accent);
                drawNodeTile(painter, cell, viewModel, {viewModel.selectedNode().graph, wordIndex});
            }
        });
    }

    void drawMembers(FigurePainter& painter) const {
        // If a compound is selected, descend through first children to a word.
        int wordIndex = viewModel.selectedNode().node;
        while (!viewModel.graph().isWord(wordIndex)) {
            wordIndex = viewModel.graph().getCompound(wordIndex).children[0];
        }
        QRectF area = painter.bounds;
        QRectF header = takeTop(area, 44, 8);
        painter.drawScaledImage(takeLeft(header, 44, 10),
                                toQImage(viewModel.snapshot().renderNode({viewModel.selectedNode().graph, wordIndex})));
        painter.drawLabel(takeTop(header, 22), formatNodeName(viewModel.graph(), wordIndex), TextStyle::Strong);
        const QString members = formatCountText(codebook().memberCounts[wordIndex], "member");
        painter.drawLabel(header, Ui::tr("%1; most typical:").arg(members), TextStyle::Small);
        if (codebook().examples.image.isEmpty()) {
            painter.drawParagraph(area, Ui::tr("Members appear after k-means converges."));
        }
        drawExamples(painter, area, codebook().examples, wordIndex, codebook().memberCounts[wordIndex], 4);
    }

    FigureWidget* wordFigure_ = createFigure(&CodebookView::drawWords, "words");
    Chart* chart_ = new Chart;
};

} // namespace

const ViewDefinition kCodebookView = defineView<CodebookView>("codebook", QT_TRANSLATE_NOOP("views", "Codebook"));

} // namespace partscope
