#include "app/report/figure_file.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/csv.h"
#include "widgets/common/figure_export.h"
#include "widgets/common/tabular.h"
#include "widgets/common/thumbnail_cache.h"

#include <QCoreApplication>
#include <QLayout>

namespace partscope {
namespace {

/// Prevents CSV injection: a spreadsheet would evaluate text that starts like a formula.
std::string toCsvField(const Tabular::Cell& cell) {
    if (const auto* number = std::get_if<double>(&cell)) {
        return formatShortest(static_cast<float>(*number));
    }
    const auto& text = std::get<std::string>(cell);
    return text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
}

} // namespace

View::Caption layOutOffscreen(View& view, QSize size) {
    view.setAttribute(Qt::WA_DontShowOnScreen);
    view.layout()->setSizeConstraint(QLayout::SetNoConstraint);
    view.resize(size);
    view.show();
    View::Caption caption = view.forceRefresh();
    QCoreApplication::processEvents(QEventLoop::ExcludeUserInputEvents);
    for (ThumbnailCache* thumbnails : view.findChildren<ThumbnailCache*>()) {
        // Painting the view requests its thumbnails.
        view.grab();
        thumbnails->waitForDone();
    }
    QCoreApplication::processEvents(QEventLoop::ExcludeUserInputEvents);
    return caption;
}

QByteArray encodeFigure(QWidget& figure, const QString& format) {
    if (format.toLower() != "csv") {
        return exportFigure(figure, format);
    }
    std::string csv;
    for (const QWidget* widget : QList{&figure} + figure.findChildren<QWidget*>()) {
        const auto* tabular = dynamic_cast<const Tabular*>(widget);
        const Tabular::Table table = tabular && widget->isVisible() ? tabular->toTable() : Tabular::Table();
        csv += csv.empty() || table.empty() ? "" : "\n";
        for (const auto& row : table) {
            csv += formatCsvRow(mapToVector(row, toCsvField));
        }
    }
    if (csv.empty()) {
        throw Error("this view has no plot data to export as CSV");
    }
    return QByteArray::fromStdString(csv);
}

} // namespace partscope
