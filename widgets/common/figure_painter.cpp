#include "widgets/common/figure_painter.h"

#include <cmath>

namespace partscope {

double getMagnification(const QWidget& widget) {
    return widget.window()->property("presenting").toBool() ? 1.4 : 1;
}

FigurePainter::FigurePainter(QWidget& widget, std::vector<Hotspot>& hotspots)
    : QPainter(&widget), theme(Theme::fromPalette(widget.palette())),
      bounds({}, QSizeF(widget.size()) / getMagnification(widget)), hotspots_(hotspots), baseFont_(widget.font()) {
    setRenderHints(Antialiasing | SmoothPixmapTransform | TextAntialiasing);
    hotspots_.clear();
    if (bounds.width() < widget.width()) {
        setViewport(widget.rect());
        setWindow(bounds.toRect());
    }
}

void FigurePainter::applyTextStyle(TextStyle style) {
    using enum TextStyle;
    QFont styledFont = baseFont_;
    styledFont.setWeight(style == Strong || style == Heading || style == Large ? QFont::DemiBold : QFont::Normal);
    constexpr std::array kPixelSizes{13, 13, 12, 12, 11, 15, 26};
    styledFont.setPixelSize(kPixelSizes[static_cast<int>(style)]);
    setFont(styledFont);
    setPen(style == Muted || style == Small ? theme.muted : theme.text);
}

void FigurePainter::drawLabel(const QRectF& area, const QString& text, TextStyle style, Qt::Alignment alignment,
                              const QColor& colour) {
    applyTextStyle(style);
    if (colour.isValid()) {
        setPen(colour);
    }
    drawText(area, static_cast<int>(alignment | Qt::AlignVCenter) | Qt::TextSingleLine | Qt::TextDontClip,
             QFontMetricsF(font()).elidedText(text, Qt::ElideRight, area.width() + 1));
}

void FigurePainter::drawParagraph(QRectF& area, const QString& text, TextStyle style, Qt::Alignment alignment) {
    applyTextStyle(style);
    QRectF textRect;
    drawText(area, static_cast<int>(alignment) | Qt::TextWordWrap, text, &textRect);
    area.setTop(area.top() + textRect.height() + 6);
}

double FigurePainter::measureText(const QString& text, TextStyle style) {
    applyTextStyle(style);
    return std::ceil(QFontMetricsF(font()).horizontalAdvance(text));
}

void FigurePainter::fillRoundedRect(const QRectF& area, const QColor& fill, double radius) {
    setPen(Qt::NoPen);
    setBrush(fill);
    drawRoundedRect(area, radius, radius);
    setBrush(Qt::NoBrush);
}

void FigurePainter::drawOutline(const QRectF& area, const QColor& colour, double width) {
    QPen pen(colour, width);
    pen.setCosmetic(true);
    setPen(pen);
    setBrush(Qt::NoBrush);
    drawRect(area);
}

void FigurePainter::drawScaledImage(const QRectF& area, const QImage& image) {
    // drawImage() does not low-pass filter when downscaling, which causes aliasing.
    const QSize deviceSize = deviceTransform().mapRect(area).size().toSize();
    const bool isDownscaled = 3 * deviceSize.width() < 2 * image.width() && !deviceSize.isEmpty();
    drawImage(area, isDownscaled ? image.scaled(deviceSize, Qt::IgnoreAspectRatio, Qt::SmoothTransformation) : image);
}

void FigurePainter::drawBar(const QRectF& area, double fraction, const QColor& colour) {
    fillRoundedRect(area, theme.border, area.height() / 2);
    fillRoundedRect({area.topLeft(), QSizeF(area.width() * std::clamp(fraction, 0.0, 1.0), area.height())}, colour,
                    area.height() / 2);
}

void FigurePainter::drawColourBar(const QRectF& area, const QString& lowText, const QString& middleText,
                                  const QString& highText) {
    QLinearGradient gradient(area.topLeft(), area.topRight());
    for (int stopIndex = 0; stopIndex <= 8; ++stopIndex) {
        gradient.setColorAt(stopIndex / 8.0, getHeatColour(stopIndex / 8.0));
    }
    QRectF labelRect = area;
    fillRect(takeTop(labelRect, 7, 2), gradient);
    drawLabel(labelRect, lowText, TextStyle::Small);
    drawLabel(labelRect, middleText, TextStyle::Small, Qt::AlignHCenter);
    drawLabel(labelRect, highText, TextStyle::Small, Qt::AlignRight);
}

void FigurePainter::drawChip(QRectF& row, const QString& label, bool isChecked, Hotspot hotspot) {
    const QRectF area = takeLeft(row, measureText(label, TextStyle::Muted) + 22, 6);
    fillRoundedRect(area, isChecked ? theme.accent : theme.window, area.height() / 2);
    drawLabel(area, label, TextStyle::Muted, Qt::AlignHCenter, isChecked ? theme.card : theme.text);
    addHotspot(area, std::move(hotspot));
}

void FigurePainter::addHotspot(const QRectF& area, Hotspot hotspot) {
    hotspot.area = worldTransform().mapRect(hasClipping() ? area & clipBoundingRect() : area);
    hotspots_.push_back(std::move(hotspot));
}

QRectF takeTop(QRectF& area, double height, double gap) {
    const QRectF slice(area.topLeft(), QSizeF(area.width(), height));
    area.setTop(slice.bottom() + gap);
    return slice;
}

QRectF takeBottom(QRectF& area, double height, double gap) {
    const QRectF slice(area.left(), area.bottom() - height, area.width(), height);
    area.setBottom(slice.top() - gap);
    return slice;
}

QRectF takeLeft(QRectF& area, double width, double gap) {
    const QRectF slice(area.topLeft(), QSizeF(width, area.height()));
    area.setLeft(slice.right() + gap);
    return slice;
}

QRectF takeRight(QRectF& area, double width, double gap) {
    const QRectF slice(area.right() - width, area.top(), width, area.height());
    area.setRight(slice.left() - gap);
    return slice;
}

QRectF fitRect(QSizeF size, const QRectF& area) {
    QRectF result({}, size.scaled(area.size(), Qt::KeepAspectRatio));
    result.moveCenter(area.center());
    return result;
}

Grid Grid::fitToArea(const QRectF& area, int cellCount, double maxPitch) {
    Grid grid{area.topLeft(), maxPitch, std::max(1, static_cast<int>(area.width() / maxPitch))};
    grid.pitch = std::min(maxPitch, area.width() / grid.columnCount);
    while (grid.computeHeight(cellCount) > area.height() && grid.columnCount < cellCount) {
        grid.pitch = area.width() / ++grid.columnCount;
    }
    return grid;
}

QRectF Grid::getCell(int index, double gap) const {
    const auto [row, column] = std::div(index, columnCount);
    return {origin + pitch * QPointF(column, row), QSizeF(pitch - gap, pitch - gap)};
}

double Grid::computeHeight(int cellCount) const {
    return pitch * std::ceil(static_cast<double>(cellCount) / columnCount);
}

} // namespace partscope
