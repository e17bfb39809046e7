#include "widgets/plots/chart.h"

#include "widgets/common/controls.h"
#include "widgets/common/figure_painter.h"

#include <qcustomplot.h>

#include <format>
#include <ranges>

namespace partscope {
namespace {

using Style = ChartContent::Series::Style;

QFont createFont(const QWidget& plot, int pixelSize) {
    QFont font = plot.font();
    font.setPixelSize(static_cast<int>(pixelSize * getMagnification(plot)));
    return font;
}

void styleAxis(QCPAxis& axis, const QString& label, const Theme& theme) {
    axis.setLabel(label);
    axis.setLabelFont(createFont(*axis.parentPlot(), 12));
    axis.setTickLabelFont(createFont(*axis.parentPlot(), 11));
    axis.setLabelColor(theme.muted);
    axis.setTickLabelColor(theme.muted);
    axis.setBasePen(QPen(theme.faint));
    axis.setTickPen(QPen(theme.faint));
    axis.setTickLength(0, 3);
    axis.setSubTicks(false);
    axis.setPadding(0);
    axis.grid()->setPen(QPen(applyAlpha(theme.border, 0.7)));
    axis.grid()->setZeroLinePen(Qt::NoPen);
}

void fitAxis(QCPAxis& axis, const ChartContent::Axis& settings) {
    axis.setRangeReversed(settings.isReversed);
    axis.setScaleType(settings.isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (settings.range) {
        axis.setRange(settings.range->first, settings.range->second);
    } else {
        axis.rescale();
        axis.scaleRange(1.12);
    }
    if (!settings.ticks.empty()) {
        auto ticker = QSharedPointer<QCPAxisTickerText>::create();
        for (const float tick : settings.ticks) {
            ticker->addTick(tick, QLocale().toString(tick, 'g', 2));
        }
        axis.setTicker(ticker);
    } else if (settings.hasIntegerTicks) {
        auto ticker = QSharedPointer<QCPAxisTickerFixed>::create();
        ticker->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
        axis.setTicker(ticker);
    } else {
        axis.setTicker(QSharedPointer<QCPAxisTicker>::create());
    }
}

} // namespace

/// Paints directly on the widget, bypassing QCustomPlot's pixmap buffers, so that a hidden chart is not rendered and
/// exports remain vector graphics.
class Chart::Plot : public QCustomPlot {
public:
    Plot() {
        setAttribute(Qt::WA_OpaquePaintEvent, false);
        setAttribute(Qt::WA_TransparentForMouseEvents);
        setFocusPolicy(Qt::NoFocus);
        setPlottingHint(QCP::phCacheLabels, false);
        setAutoAddPlottableToLegend(false);
        axisRect()->setMinimumMargins({0, 8, 10, 0});
    }

    void setContent(const ChartContent& content) {
        const Theme theme = Theme::fromPalette(palette());
        clearPlottables();
        if (content.heatMap) {
            addHeatMap(*content.heatMap, theme);
        }
        for (const ChartContent::Series& series : content.series) {
            addSeries(series);
        }
        styleAxis(*xAxis, content.x.label, theme);
        styleAxis(*yAxis, content.y.label, theme);
        fitAxis(*xAxis, content.x);
        fitAxis(*yAxis, content.y);
        minRanges_ = content.hasEqualScale ? std::optional(std::pair(xAxis->range(), yAxis->range())) : std::nullopt;

        legend->setVisible(legend->itemCount() > 0);
        legend->setBrush(applyAlpha(theme.card, 0.85));
        legend->setBorderPen(QPen(theme.border));
        legend->setFont(createFont(*this, 11));
        legend->setTextColor(theme.text);
        legend->setIconSize(16, 10);
        legend->setRowSpacing(0);
        axisRect()->insetLayout()->setInsetAlignment(0, content.legendCorner);
        update();
    }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { setViewport(rect()); }

    void paintEvent(QPaintEvent* /*event*/) override {
        if (minRanges_) {
            const auto [xRange, yRange] = *minRanges_;
            updateLayout();
            const QSizeF size = axisRect()->rect().size();
            const double unitsPerPixel = std::max(xRange.size() / size.width(), yRange.size() / size.height());
            xAxis->setRange(xRange.center(), unitsPerPixel * size.width(), Qt::AlignCenter);
            yAxis->setRange(yRange.center(), unitsPerPixel * size.height(), Qt::AlignCenter);
        }
        QCPPainter painter(this);
        painter.setMode(QCPPainter::pmNoCaching);
        draw(&painter);
    }

private:
    void addSeries(const ChartContent::Series& series) {
        auto* curve = new QCPCurve(xAxis, yAxis);
        for (const QPointF point : series.points) {
            curve->addData(point.x(), point.y());
        }
        curve->setPen({series.colour, series.width, series.style == Style::DashedLine ? Qt::DashLine : Qt::SolidLine});
        if (series.style == Style::Dots || series.style == Style::MarkedLine) {
            const double size = series.style == Style::Dots ? series.width : 3 * series.width;
            curve->setScatterStyle({QCPScatterStyle::ssCircle, QPen(Qt::NoPen), QBrush(series.colour), size});
        } else if (series.style == Style::Ring) {
            curve->setScatterStyle({QCPScatterStyle::ssCircle, QPen(series.colour, 2.5), Qt::NoBrush, series.width});
        }
        if (series.style == Style::Dots || series.style == Style::Ring) {
            curve->setLineStyle(QCPCurve::lsNone);
        }
        if (!series.name.isEmpty()) {
            curve->setName(fontMetrics().elidedText(series.name, Qt::ElideMiddle, 220));
            curve->addToLegend();
        }
    }

    void addHeatMap(const ChartContent::HeatMap& heatMap, const Theme& theme) {
        if (!colourScale_) {
            colourScale_ = new QCPColorScale(this);
            colourScale_->setBarWidth(10);
            plotLayout()->addElement(0, 1, colourScale_);
            auto* margins = new QCPMarginGroup(this);
            axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
            colourScale_->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
        }
        QCPColorGradient gradient;
        for (int stopIndex = 0; stopIndex <= 8; ++stopIndex) {
            gradient.setColorStopAt(stopIndex / 8.0, getHeatColour(stopIndex / 8.0));
        }
        auto* colourMap = new QCPColorMap(xAxis, yAxis);
        // QCustomPlot cannot size a single cell, so a 1 x 1 map is drawn as 2 x 2.
        const Matrix& values = heatMap.values;
        colourMap->data()->setSize(std::max(values.columns, 2), std::max(values.rows, 2));
        const QCPRange range = values.rows > 1 ? QCPRange(heatMap.cellCentres.front(), heatMap.cellCentres.back())
                                               : QCPRange(0.5 * heatMap.cellCentres[0], 1.5 * heatMap.cellCentres[0]);
        colourMap->data()->setRange(range, range);
        for (int row = 0; row < colourMap->data()->valueSize(); ++row) {
            for (int column = 0; column < colourMap->data()->keySize(); ++column) {
                colourMap->data()->setCell(column, row, values(row % values.rows, column % values.columns));
            }
        }
        colourMap->setInterpolate(false);
        colourMap->setColorScale(colourScale_);
        colourMap->setGradient(gradient);
        const auto [minValue, maxValue] = std::ranges::minmax(values.values);
        colourMap->setDataRange({minValue, maxValue + 1e-4});
        styleAxis(*colourScale_->axis(), heatMap.label, theme);
    }

    QCPColorScale* colourScale_ = nullptr;
    /// The minimum x and y ranges; set only if hasEqualScale.
    std::optional<std::pair<QCPRange, QCPRange>> minRanges_;
};

Chart::Chart() : plot_(new Plot) {
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    plot_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setLayout(createColumn({plot_}, {.margins = {}}));
}

void Chart::setContent(ChartContent content) {
    content_ = std::move(content);
    plot_->setContent(content_);
}

QPointF Chart::toPixels(QPointF point) const {
    return {plot_->xAxis->coordToPixel(point.x()), plot_->yAxis->coordToPixel(point.y())};
}

Tabular::Table Chart::toTable() const {
    Table rows{{"Series", content_.x.label.toStdString(), content_.y.label.toStdString()}};
    for (const auto& [i, series] : std::views::enumerate(content_.series)) {
        const std::string name = series.name.isEmpty() ? std::format("Series {}", i + 1) : series.name.toStdString();
        for (const QPointF point : series.points) {
            rows.push_back({name, point.x(), point.y()});
        }
    }
    if (content_.heatMap) {
        const auto& [values, centres, label] = *content_.heatMap;
        rows.front().emplace_back(label.toStdString());
        for (int cellIndex = 0; cellIndex < sizeOf(values.values); ++cellIndex) {
            const auto [row, column] = std::div(cellIndex, values.columns);
            rows.push_back({"Map", double{centres[column]}, double{centres[row]}, double{values(row, column)}});
        }
    }
    return rows;
}

void Chart::mouseMoveEvent(QMouseEvent* event) {
    if (content_.isDraggable && !content_.series.front().points.isEmpty()) {
        const QList<QPointF>& points = content_.series.front().points;
        const auto computeDistance = [&](QPointF point) { return QLineF(toPixels(point), event->position()).length(); };
        Q_EMIT draggedToPoint(static_cast<int>(std::ranges::min_element(points, {}, computeDistance) - points.begin()));
    }
}

void Chart::mouseReleaseEvent(QMouseEvent* event) {
    double minDistance = 10;
    std::optional<std::pair<int, int>> nearestPoint;
    for (const auto& [seriesIndex, series] : std::views::enumerate(content_.series)) {
        for (const auto& [pointIndex, point] : std::views::enumerate(std::as_const(series.points))) {
            if (const double distance = QLineF(toPixels(point), event->position()).length(); distance < minDistance) {
                minDistance = distance;
                nearestPoint = {seriesIndex, pointIndex};
            }
        }
    }
    if (nearestPoint) {
        Q_EMIT pointClicked(nearestPoint->first, nearestPoint->second);
    }
}

} // namespace partscope
