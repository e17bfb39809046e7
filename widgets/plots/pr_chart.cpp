#include "widgets/plots/pr_chart.h"

#include "widgets/base/ui_text.h"
#include "widgets/common/theme.h"

namespace partscope {
namespace {

QList<QPointF> toPlotPoints(const PrCurve& curve) {
    QList<QPointF> points;
    for (int i = 0; i < sizeOf(curve); ++i) {
        if (i == 0) {
            points.append({0, 100 * curve[i].precision});
        }
        // Between true positives the curve is vertical, so end points suffice. It ends at the last true positive.
        const bool isTruePositive = i == 0 || curve[i].recall > curve[i - 1].recall;
        if (isTruePositive || (i + 1 < sizeOf(curve) && curve[i + 1].recall > curve[i].recall)) {
            points.append({100 * curve[i].recall, 100 * curve[i].precision});
        }
    }
    return points;
}

} // namespace

ChartContent createPrChart(const std::vector<ClassCurves>& classes, int highlightedIndex, const Theme& theme) {
    constexpr int kMaxLegendEntries = 8;
    const auto getPriority = [&](int c) { return c == highlightedIndex ? 1 : -classes[c].averagePrecision; };
    std::vector<int> legendClasses = argsortDescending(mapToVector(makeIndices(sizeOf(classes)), getPriority));
    truncate(legendClasses, kMaxLegendEntries);
    std::ranges::sort(legendClasses);

    ChartContent content{{Ui::tr("Recall (%)"), {{0, 102}}}, {Ui::tr("Precision (%)"), {{0, 103}}}};
    content.legendCorner = Qt::AlignBottom | Qt::AlignLeft;
    for (int c = 0; c < sizeOf(classes); ++c) {
        const auto& [name, averagePrecision, history] = classes[c];
        const int legendIndex = static_cast<int>(std::ranges::find(legendClasses, c) - legendClasses.begin());
        if (history.empty() || history.back().empty()) {
            continue;
        }
        if (legendIndex == sizeOf(legendClasses)) {
            content.series.insert(content.series.begin(),
                                  {.colour = theme.faint, .points = toPlotPoints(history.back()), .width = 1});
            continue;
        }
        const QColor colour = theme.getCategoryColour(legendIndex);
        for (int stageIndex = 0; stageIndex + 1 < sizeOf(history); ++stageIndex) {
            const QColor fadedColour = applyAlpha(colour, 0.35 * (stageIndex + 1) / sizeOf(history));
            content.series.push_back({.colour = fadedColour, .points = toPlotPoints(history[stageIndex]), .width = 1});
        }
        const QString label = name + "  " + formatNumber(averagePrecision, 1);
        content.series.push_back({label, colour, {}, toPlotPoints(history.back()), c == highlightedIndex ? 3 : 1.6});
    }
    return content;
}

} // namespace partscope
