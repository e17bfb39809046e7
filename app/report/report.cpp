#include "app/report/report.h"

#include "app/report/figure_file.h"

#include <QBuffer>

namespace partscope {
namespace {

constexpr const char* kStyleSheet = R"(
body { font: 15px/1.5 Inter, system-ui, sans-serif; color: #1c2230; background: #f3f4f7; margin: 0 }
main { max-width: 1000px; margin: auto; padding: 24px }
section { background: white; border: 1px solid #dfe2e9; border-radius: 10px; padding: 8px 24px 20px; margin: 16px 0 }
h1 { margin-bottom: 0 } h1 + p { font-size: 19px; color: #0f7886; margin-top: 4px }
table { border-collapse: collapse } td, th { padding: 3px 28px 3px 0; text-align: left; overflow-wrap: anywhere }
th { color: #5b6475; font-weight: 500; white-space: nowrap }
figure { margin: 0 } img { max-width: 100% }
.mistakes { display: grid; grid-template-columns: repeat(auto-fill, minmax(200px, 1fr)); gap: 16px }
.mistakes img { width: 100%; height: 160px; object-fit: contain; background: #f3f4f7; border-radius: 6px }
figcaption { font-size: 13px; color: #5b6475; white-space: pre-line; overflow-wrap: anywhere }
.options { columns: 280px; font: 13px/1.7 monospace }
)";

QString formatElement(const QString& tag, const QString& text) {
    return "<" + tag + ">" + text.toHtmlEscaped() + "</" + tag + ">";
}

QString formatImageElement(const Report::Figure& figure, const char* format) {
    QBuffer buffer;
    figure.image.save(&buffer, format);
    return "<img alt=\"" + figure.caption.toHtmlEscaped() + "\" src=\"data:image/" + format + ";base64," +
           buffer.data().toBase64() + "\">";
}

} // namespace

QByteArray renderHtml(const Report& report, const QString& title) {
    QString html = "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
                   "content=\"width=device-width\">" +
                   formatElement("title", title) + "<style>" + kStyleSheet + "</style><main>" +
                   formatElement("h1", title) + formatElement("p", report.summary) +
                   "\n<section><h2>Summary</h2><table>";
    for (const auto& [name, value] : report.properties) {
        html += "<tr>" + formatElement("th", name) + formatElement("td", value);
    }
    html += "<tr>" + formatElement("th", "Partscope") + formatElement("td", PARTSCOPE_VERSION);
    html += "</table></section>\n<section><h2>Per-class metrics</h2><table>";
    for (const QStringList& row : report.classTable) {
        html += "<tr>";
        for (const QString& cell : row) {
            html += formatElement(&row == report.classTable.constData() ? "th" : "td", cell);
        }
    }
    html += "</table></section>\n";
    for (const Report::Figure& figure : report.renderFigures()) {
        html += "<section>" + formatImageElement(figure, "png") + "</section>\n";
    }
    html += "<section><h2>Top errors</h2>" +
            formatElement("p", report.errorExamples.empty() ? "No errors." : report.errorsDescription) +
            "<div class=\"mistakes\">";
    for (const Report::Figure& example : report.errorExamples) {
        html += "<figure>" + formatImageElement(example, "jpeg") + formatElement("figcaption", example.caption) +
                "</figure>\n";
    }
    html += "</div></section>\n<section><h2>Options</h2><div class=\"options\">";
    for (const std::string& option : report.options) {
        html += formatElement("div", QString::fromStdString(option));
    }
    return (html + "</div></section></main></html>\n").toUtf8();
}

QList<Report::Figure> renderViewFigures(const ViewDefinitions& definitions, ViewModel& viewModel) {
    QList<Report::Figure> figures;
    for (const ViewDefinition* definition : definitions) {
        const std::unique_ptr<View> view(definition->create(viewModel));
        figures.append({layOutOffscreen(*view, {950, 560}).title, QImage::fromData(encodeFigure(*view, "png"))});
    }
    return figures;
}

} // namespace partscope
