#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/plots/chart.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"

#include <QGridLayout>

namespace partscope {
namespace {

using Style = ChartContent::Series::Style;

QList<QPointF> sampleEllipse(const AffineFrame& frame) {
    constexpr int kSegmentCount = 64;
    QList<QPointF> points;
    for (int i = 0; i <= kSegmentCount; ++i) {
        points.append(toPoint(frame.toImage(Mat2::rotation(2 * kPi * i / kSegmentCount).xAxis())));
    }
    return points;
}

ChartContent createRelationChart(const RelationRecord& relation, float maxDistance, const Theme& theme) {
    const double axisLimit = 1.08 * maxDistance;
    ChartContent content{
        .x = {Ui::tr("Parallel offset (radii of the first part)"), {{-axisLimit, axisLimit}}},
        .y = {.label = Ui::tr("Perpendicular offset"), .range = {{-axisLimit, axisLimit}}, .isReversed = true},
        .hasEqualScale = true};
    content.series.push_back({{}, theme.faint, Style::DashedLine, sampleEllipse({{}, Mat2::scaling(maxDistance)}), 1});
    content.series.push_back({Ui::tr("First part"), theme.text, Style::Line, sampleEllipse({}) << QPointF(), 1.2});
    const auto offsets = relation.offsets | std::views::transform(toPoint) | std::ranges::to<QList<QPointF>>();
    content.series.push_back(
        {Ui::tr("Offsets of the second part"), applyAlpha(theme.muted, 0.75), Style::Dots, offsets, 6});
    for (const auto& [k, gaussian] : std::views::enumerate(relation.mixture)) {
        const bool isSelected = k == relation.componentIndex;
        const QString name =
            (isSelected ? Ui::tr("This compound, ") : Ui::tr("Gaussian, ")) + formatPercent(gaussian.weight);
        const QColor colour = isSelected ? theme.accent : theme.getCategoryColour(1 + 2 * k);
        const Mat2 axes = gaussian.covariance.squareRoot();
        content.series.push_back(
            {name, colour, Style::Line, sampleEllipse({gaussian.mean, axes}), isSelected ? 3.0 : 2.0});
        content.series.push_back({{}, colour, Style::DashedLine, sampleEllipse({gaussian.mean, 2 * axes}), 1.2});
    }
    return content;
}

class RelationsView : public ClassifierView {
public:
    explicit RelationsView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) {
        auto* partsFigure = createFigure(&RelationsView::drawParts);
        partsFigure->setFixedWidth(200);
        auto* grid = new QGridLayout;
        grid->setHorizontalSpacing(16);
        grid->addWidget(chart_, 0, 0);
        grid->addWidget(partsFigure, 0, 1);
        grid->addWidget(createCompoundStrip(sharedViewModel), 1, 0, 1, 2);
        setBody(grid);
    }

private:
    Caption refreshBody() override {
        const ClassifierSnapshot& snapshot = viewModel.snapshot();
        const bool isFitting = snapshot.activity.kind == Activity::Kind::Relations &&
                               snapshot.activity.graphIndex == viewModel.selectedNode().graph;
        compound_ = isFitting ? std::nullopt : viewModel.findCompound();
        if (!isFitting && !compound_) {
            const QString help = Ui::tr("From level 2, training searches for pairs of parts with a consistent offset. "
                                        "Press Train; enable Slow motion to watch EM converge.");
            return {Ui::tr("No relations yet"), help, false};
        }
        relation_ = compound_ ? snapshot.getCompoundRecord(*compound_).relation : snapshot.activity.relation;
        chart_->setContent(
            createRelationChart(relation_, snapshot.model.options.graph.maxDistance, Theme::fromPalette(palette())));
        return {compound_ ? formatNodeTitle(viewModel.graph(), compound_->node)
                          : Ui::tr("Fitting a relation of %1").arg(toQString(viewModel.graph().name)),
                Ui::tr("Offsets of the second part in the frame of the first. EM fits a Gaussian mixture (ellipses at "
                       "one and two standard deviations) and treats the remaining points as outliers.")};
    }

    void drawParts(FigurePainter& painter) {
        const int graphIndex = viewModel.selectedNode().graph;
        QRectF area = painter.bounds.adjusted(3, 8, -3, 0);
        const auto drawRow = [&](const QString& role, int node) {
            QRectF row = takeTop(area, 62, 10);
            drawNodeTile(painter, takeLeft(row, 62, 10), viewModel, {graphIndex, node});
            painter.drawLabel(takeTop(row, 31).adjusted(0, 10, 0, 0), role, TextStyle::Strong);
            painter.drawLabel(row.adjusted(0, 0, 0, -10), formatNodeName(viewModel.graph(), node), TextStyle::Muted);
        };
        drawRow(Ui::tr("First part"), relation_.children[0]);
        drawRow(Ui::tr("Second part"), relation_.children[1]);
        if (compound_) {
            drawRow(Ui::tr("Compound"), compound_->node);
            const int imageCount = std::min(viewModel.snapshot().record.classes[graphIndex].imageCount,
                                            viewModel.snapshot().model.options.graph.maxImageCount);
            painter.drawParagraph(
                area, Ui::tr("This relation occurs in %1 of %2. The mean offset is %3 radii.")
                          .arg(QString::number(relation_.support), formatCountText(imageCount, "training image"),
                               formatNumber(relation_.mixture[relation_.componentIndex].mean.length(), 1)));
        } else {
            painter.drawParagraph(area, Ui::tr("The best Gaussians over all pairs become compounds."));
        }
    }

    Chart* chart_ = new Chart;
    std::optional<NodeId> compound_;
    RelationRecord relation_;
};

} // namespace

const ViewDefinition kRelationsView = defineView<RelationsView>("relations", QT_TRANSLATE_NOOP("views", "Relations"));

} // namespace partscope
