#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/plots/chart.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"

namespace partscope {
namespace {

/// Spans the cells of `sizes`, which are a geometric sequence or, before model format 6, an arithmetic one.
ChartContent::Axis createSizeAxis(const QString& label, const std::vector<float>& sizes) {
    const double first = sizes.front();
    const double last = sizes.back();
    const double halfStep = 0.5 / std::max(1, sizeOf(sizes) - 1);
    if (sizeOf(sizes) > 2 && sizes[1] - first < 0.999 * (sizes[2] - sizes[1])) {
        const double factor = std::pow(last / first, halfStep);
        return {.label = label, .range = {{first / factor, last * factor}}, .isLogarithmic = true, .ticks = sizes};
    }
    // With a single size, the padding gives the cell a non-zero width.
    const double padding = first < last ? halfStep * (last - first) : first / 4;
    return {.label = label, .range = {{first - padding, last + padding}}, .ticks = sizes};
}

ChartContent createVarianceChart(const CompoundRecord& record, Vec2 selectedSize, bool isRelative) {
    return {.x = createSizeAxis(Ui::tr("Width sx (relative to the distance between the parts)"), record.sizes),
            .y = createSizeAxis(Ui::tr("Height sy"), record.sizes),
            .series = {{{}, Qt::white, ChartContent::Series::Style::Ring, {toPoint(selectedSize)}, 20}},
            .heatMap = {{record.varianceMap, record.sizes,
                         isRelative ? Ui::tr("Relative variance") : Ui::tr("Sum of variances")}}};
}

class VarianceView : public ClassifierView {
public:
    explicit VarianceView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) {
        auto* patchFigure = createFigure(&VarianceView::drawPatches);
        patchFigure->setFixedWidth(268);
        setBody(createColumn({createRow({chart_, patchFigure}, {.spacing = 20}), createCompoundStrip(viewModel)}));
    }

private:
    Vec2 selectedSize() const { return viewModel.graph().getCompound(compound_.node).patchSize; }

    Caption refreshBody() override {
        const auto compound = viewModel.findCompound();
        if (!compound) {
            const QString help = Ui::tr("Each compound selects the patch width and height with the minimum appearance "
                                        "variance. Press Train to see the variance maps.");
            return {Ui::tr("No adaptive patches yet"), help, false};
        }
        compound_ = *compound;
        const ClassifierSnapshot& snapshot = viewModel.snapshot();
        const bool isRelative = snapshot.model.options.patch.isRelative;
        chart_->setContent(createVarianceChart(snapshot.getCompoundRecord(compound_), selectedSize(), isRelative));
        return {
            formatNodeTitle(viewModel.graph(), compound_.node),
            isRelative
                ? Ui::tr("The variance of the compound's instances at each patch size, divided by that of unaligned "
                         "patches. The ring marks the largest size that is near the minimum.")
                : Ui::tr("The variance of the compound's instances at each patch size. The ring marks the minimum.")};
    }

    void drawPatches(FigurePainter& painter) const {
        const CompoundRecord& record = viewModel.snapshot().getCompoundRecord(compound_);
        const Vec2 size = selectedSize();
        QRectF area = painter.bounds.adjusted(0, 4, 0, 0);
        const QString title = Ui::tr("Selected size: %1 × %2").arg(formatNumber(size.x, 1), formatNumber(size.y, 1));
        painter.drawLabel(takeTop(area, 20, 4), title, TextStyle::Strong);

        const Matrix& variance = record.pixelVariance;
        const float maxDeviation = std::sqrt(std::ranges::max(variance.values)) + 1e-3F;
        const QImage heatMap = toQImage(variance, [&](float x) { return getHeatColour(std::sqrt(x) / maxDeviation); });
        const double tileSize = (area.width() - 12) / 2;
        QRectF labelRow = takeTop(area, 18, 2);
        QRectF tileRow = takeTop(area, tileSize, 6);
        for (const auto& [label, image] :
             {std::pair(Ui::tr("Trimmed mean"), toQImage(record.meanPatch)), {Ui::tr("Standard deviation"), heatMap}}) {
            painter.drawLabel(takeLeft(labelRow, tileSize, 12), label, TextStyle::Muted);
            const QRectF cell = takeLeft(tileRow, tileSize, 12);
            painter.fillRoundedRect(cell, painter.theme.window);
            painter.drawScaledImage(fitRect(QSizeF(size.x, size.y), cell), image);
        }
        painter.drawColourBar(takeTop(area, 24, 4).adjusted(tileSize + 12, 0, 0, 0), "0", Ui::tr("grey levels"),
                              "±" + formatNumber(maxDeviation, 0));
        painter.drawLabel(takeTop(area, 18, 2), Ui::tr("Instances"), TextStyle::Muted);
        drawExamples(painter, area, record.examples, 0, area.height() > tileSize ? 8 : 4, 4);
    }

    Chart* chart_ = new Chart;
    NodeId compound_;
};

} // namespace

const ViewDefinition kVarianceView = defineView<VarianceView>("variance", QT_TRANSLATE_NOOP("views", "Variance"));

} // namespace partscope
