#include "widgets/common/figure_export.h"

#include "engine/core/error.h"
#include "widgets/common/theme.h"
#include "widgets/common/view.h"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>
#include <QWidget>

namespace partscope {
namespace {

void setHintsVisible(QWidget& figure, bool visible) {
    for (QWidget* widget : QList{&figure} + figure.findChildren<QWidget*>()) {
        if (auto* view = dynamic_cast<View*>(widget)) {
            view->setHintVisible(visible);
        }
    }
}

void renderWidget(QPaintDevice& device, QWidget& widget) {
    QPainter painter(&device);
    painter.fillRect(widget.rect(), Theme::fromPalette(widget.palette()).card);
    setHintsVisible(widget, false);
    widget.render(&painter, {}, {}, QWidget::DrawChildren);
    setHintsVisible(widget, true);
}

} // namespace

QByteArray exportFigure(QWidget& widget, const QString& format) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (format.toLower() == "png") {
        QImage image(widget.size() * widget.devicePixelRatio(), QImage::Format_RGB32);
        image.setDevicePixelRatio(widget.devicePixelRatio());
        renderWidget(image, widget);
        image.setText("Software", kFigureSoftware);
        image.save(&buffer, "png");
    } else if (format.toLower() == "svg") {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setResolution(widget.logicalDpiX());
        svg.setSize(widget.size());
        svg.setViewBox(widget.rect());
        svg.setTitle("Partscope");
        svg.setDescription({});
        renderWidget(svg, widget);
    } else if (format.toLower() == "pdf") {
        QPdfWriter pdf(&buffer);
        pdf.setCreator("Partscope");
        pdf.setResolution(widget.logicalDpiX());
        pdf.setPageSize(
            QPageSize(QSizeF(widget.size()) / widget.logicalDpiX(), QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        renderWidget(pdf, widget);
    } else {
        throw OptionError("unsupported figure format: expected a .png, .svg, .pdf or .csv extension");
    }
    return buffer.data();
}

} // namespace partscope
