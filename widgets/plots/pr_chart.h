#pragma once

#include "engine/eval/precision_recall.h"
#include "widgets/plots/chart.h"

namespace partscope {

struct Theme;

struct ClassCurves {
    QString name;
    /// In percent.
    double averagePrecision = 0;
    /// One curve per training stage, in chronological order.
    std::vector<PrCurve> history;
};

/// Plots the latest curve of each class over its faded earlier curves. With more than eight classes, only
/// `highlightedIndex` and those with the lowest AP get a colour and a legend entry.
ChartContent createPrChart(const std::vector<ClassCurves>& classes, int highlightedIndex, const Theme& theme);

} // namespace partscope
