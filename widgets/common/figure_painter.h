#pragma once

#include "widgets/common/theme.h"

#include <QPainter>
#include <QWidget>

#include <functional>

namespace partscope {

/// Compact has the size of Muted and the colour of Body.
enum class TextStyle { Body, Strong, Compact, Muted, Small, Heading, Large };

/// A region of a figure that responds to mouse input.
struct Hotspot {
    /// Identifies the hotspot in tests.
    QString name;
    QString toolTip;
    std::function<void()> onClick;
    /// Called continuously during a drag, with the position normalised to `area` (0 to 1 inside it).
    std::function<void(QPointF)> onDrag;
    QRectF area;
};

/// The scale factor of the widget's contents: 1.4 in presentation mode, otherwise 1.
double getMagnification(const QWidget& widget);

/// A QPainter with themed drawing primitives that also records hotspots.
class FigurePainter : public QPainter {
public:
    FigurePainter(QWidget& widget, std::vector<Hotspot>& hotspots);

    const Theme theme;
    /// The widget's rectangle in logical coordinates: its size divided by the magnification.
    const QRectF bounds;

    /// Draws a single line, elided to the width of `area`.
    void drawLabel(const QRectF& area, const QString& text, TextStyle style = TextStyle::Body,
                   Qt::Alignment alignment = Qt::AlignLeft, const QColor& colour = {});
    /// Draws word-wrapped text at the top of `area`, and moves the top of `area` below it.
    void drawParagraph(QRectF& area, const QString& text, TextStyle style = TextStyle::Muted,
                       Qt::Alignment alignment = Qt::AlignLeft);
    double measureText(const QString& text, TextStyle style);

    void fillRoundedRect(const QRectF& area, const QColor& fill, double radius = 4);
    void drawOutline(const QRectF& area, const QColor& colour, double width = 2);
    void drawScaledImage(const QRectF& area, const QImage& image);
    void drawBar(const QRectF& area, double fraction, const QColor& colour);
    /// Draws the colour map from 0 to 1, with three labels below it.
    void drawColourBar(const QRectF& area, const QString& lowText, const QString& middleText, const QString& highText);
    /// Draws a toggle button at the left of `row`, and moves the left edge of `row` past it.
    void drawChip(QRectF& row, const QString& label, bool isChecked, Hotspot hotspot);
    /// The hotspot is named `label`.
    void drawChip(QRectF& row, const QString& label, bool isChecked, std::function<void()> onClick) {
        drawChip(row, label, isChecked, Hotspot{.name = label, .onClick = std::move(onClick)});
    }
    /// `area` is in the painter's logical coordinates. Later hotspots take priority over earlier ones.
    void addHotspot(const QRectF& area, Hotspot hotspot);

private:
    void applyTextStyle(TextStyle style);

    std::vector<Hotspot>& hotspots_;
    QFont baseFont_;
};

/// Each removes a slice plus `gap` from one side of `area`, and returns the slice.
QRectF takeTop(QRectF& area, double height, double gap = 0);
QRectF takeBottom(QRectF& area, double height, double gap = 0);
QRectF takeLeft(QRectF& area, double width, double gap = 0);
QRectF takeRight(QRectF& area, double width, double gap = 0);
/// The largest rectangle with the aspect ratio of `size`, centred in `area`.
QRectF fitRect(QSizeF size, const QRectF& area);

/// Square cells of equal size, in row-major order.
struct Grid {
    QPointF origin;
    double pitch = 1;
    int columnCount = 1;

    /// The grid with the largest pitch, up to `maxPitch`, that fits `cellCount` cells in `area`.
    static Grid fitToArea(const QRectF& area, int cellCount, double maxPitch);
    QRectF getCell(int index, double gap) const;
    double computeHeight(int cellCount) const;
};

} // namespace partscope
