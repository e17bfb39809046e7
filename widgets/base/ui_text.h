#pragma once

#include "engine/core/text.h"

#include <QCoreApplication>
#include <QStringList>

#include <ranges>

namespace partscope {

/// Ui::tr() marks a string for translation. All strings share one context, because most are used in free functions.
struct Ui {
    Q_DECLARE_TR_FUNCTIONS(partscope::Ui)
};

inline QString toQString(const std::string& text) {
    return QString::fromStdString(text);
}

inline QStringList toQStringList(const std::vector<std::string>& texts) {
    return texts | std::views::transform(QString::fromStdString) | std::ranges::to<QStringList>();
}

inline QString formatCountText(long count, const QString& singular, const QString& plural = {}) {
    return toQString(formatCount(count, singular.toStdString(), plural.toStdString()));
}

inline QString formatBoxCount(long count) {
    return formatCountText(count, Ui::tr("box"), Ui::tr("boxes"));
}

inline QString formatImageCount(long count) {
    return formatCountText(count, Ui::tr("image"), Ui::tr("images"));
}

inline QString formatNumber(double value, int decimalCount) {
    return QString::number(value, 'f', decimalCount);
}

inline QString formatPercent(double fraction, int decimalCount = 0) {
    return formatNumber(100 * fraction, decimalCount) + "%";
}

/// Escapes `text`, so that a tool tip never interprets it as HTML.
inline QString toPlainToolTip(const QString& text) {
    return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

} // namespace partscope
