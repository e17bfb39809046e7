#include "widgets/views/waterfall.h"

#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"

namespace partscope {

QString formatSigned(double value, int decimalCount) {
    return (value < 0 ? "−" : "+") + formatNumber(std::abs(value), decimalCount);
}

void drawWaterfall(FigurePainter& painter, QRectF& area, WaterfallTerms terms, int maxRowCount) {
    if (sizeOf(terms) > maxRowCount) {
        const int mergedCount = sizeOf(terms) - std::max(1, maxRowCount - 1);
        double mergedSum = 0;
        for (int i = 0; i < mergedCount; ++i) {
            const auto it = std::ranges::min_element(terms, {}, [](const auto& term) { return std::abs(term.second); });
            mergedSum += it->second;
            terms.erase(it);
        }
        terms.emplace_back(Ui::tr("%1 smaller terms").arg(mergedCount), mergedSum);
    }
    std::vector<double> partialSums{0};
    for (const auto& [name, value] : terms) {
        partialSums.push_back(partialSums.back() + value);
    }
    const auto range = std::ranges::minmax(partialSums);
    for (int row = 0; row <= sizeOf(terms); ++row) {
        const bool isTotal = row == sizeOf(terms);
        const double from = isTotal ? 0 : partialSums[row];
        const double to = isTotal ? partialSums.back() : partialSums[row + 1];
        QRectF rect = takeTop(area, kWaterfallRowHeight);
        const TextStyle style = isTotal ? TextStyle::Strong : TextStyle::Muted;
        const QString name = isTotal ? Ui::tr("Margin") : terms[row].first;
        painter.drawLabel(takeLeft(rect, 0.42 * rect.width(), 6), name, style);
        painter.drawLabel(takeRight(rect, 46, 6), formatSigned(to - from), style, Qt::AlignRight, painter.theme.text);
        const auto toScreenX = [&](double sum) {
            return rect.left() + rect.width() * (sum - range.min) / std::max(range.max - range.min, 1e-6);
        };
        painter.fillRect(QRectF(toScreenX(0), rect.top(), 1, kWaterfallRowHeight), painter.theme.faint);
        const QColor colour = to >= from ? painter.theme.accent : painter.theme.error;
        painter.fillRoundedRect({toScreenX(std::min(from, to)), rect.top() + 4,
                                 std::max(1.5, std::abs(toScreenX(to) - toScreenX(from))), kWaterfallRowHeight - 8},
                                isTotal ? painter.theme.text : colour, 2);
    }
}

Tabular::Table createTermTable(const WaterfallTerms& terms) {
    Tabular::Table table{{"Term", "Margin"}};
    for (const auto& [name, value] : terms) {
        table.push_back({name.toStdString(), value});
    }
    return table;
}

} // namespace partscope
