#pragma once

#include "widgets/common/figure_painter.h"
#include "widgets/common/tabular.h"

namespace partscope {

using WaterfallTerms = std::vector<std::pair<QString, double>>;

inline constexpr double kWaterfallRowHeight = 20;

/// Formats `value` with an explicit sign: "+" or the Unicode minus sign.
QString formatSigned(double value, int decimalCount = 2);

/// Draws a waterfall chart of `terms` and their total at the top of `area`, and moves the top of `area` below it.
/// Beyond `maxRowCount` terms, the smallest in magnitude are merged into one row.
void drawWaterfall(FigurePainter& painter, QRectF& area, WaterfallTerms terms, int maxRowCount);

Tabular::Table createTermTable(const WaterfallTerms& terms);

} // namespace partscope
