#pragma once

#include "engine/core/matrix.h"
#include "widgets/common/tabular.h"

#include <QWidget>

#include <optional>

namespace partscope {

/// The data and settings of a chart, as a value type.
struct ChartContent {
    struct Axis {
        QString label;
        /// If nullopt, the range is fitted to the data.
        std::optional<std::pair<double, double>> range;
        bool hasIntegerTicks = false;
        bool isReversed = false;
        bool isLogarithmic = false;
        /// If not empty, these are the only ticks.
        std::vector<float> ticks;
    };

    struct Series {
        enum class Style { Line, DashedLine, MarkedLine, Dots, Ring };

        /// A series with an empty name is omitted from the legend.
        QString name;
        QColor colour;
        Style style = Style::Line;
        /// Connected in list order.
        QList<QPointF> points;
        /// The line width, or the marker size for Dots and Ring, in pixels.
        double width = 2;
    };

    /// A square grid with row 0 at the minimum y.
    struct HeatMap {
        Matrix values;
        /// The x of each column and the y of each row, evenly spaced on the scale of the axes.
        std::vector<float> cellCentres;
        QString label;
    };

    Axis x;
    Axis y;
    std::vector<Series> series;
    std::optional<HeatMap> heatMap;
    /// Uses a 1:1 aspect ratio for the axis units.
    bool hasEqualScale = false;
    Qt::Alignment legendCorner = Qt::AlignTop | Qt::AlignRight;
    /// Dragging emits draggedToPoint() with the nearest point of the first series.
    bool isDraggable = false;
};

/// A themed chart. Wraps QCustomPlot, so that only one translation unit includes it.
class Chart : public QWidget, public Tabular {
    Q_OBJECT

public:
    Chart();

    void setContent(ChartContent content);
    const ChartContent& content() const { return content_; }
    /// Maps data coordinates to widget coordinates.
    QPointF toPixels(QPointF point) const;

    Table toTable() const override;

Q_SIGNALS:
    void draggedToPoint(int pointIndex);
    /// Emitted for a click within 10 pixels of a point.
    void pointClicked(int seriesIndex, int pointIndex);

protected:
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    class Plot;

    ChartContent content_;
    Plot* plot_;
};

} // namespace partscope
