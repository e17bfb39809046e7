#include "widgets/views/detector/glyphs.h"

namespace partscope {

void drawHogGlyphs(FigurePainter& painter, const QRectF& area, const FeatureMap& featureMap) {
    constexpr int kLineCount = kGlyphOrientationCount;
    constexpr int kShadeCount = 8;
    const MatrixView values = featureMap.asMatrix();
    const float maxValue = std::max(std::ranges::max(featureMap.values), 1e-9F);
    const QSizeF cell(area.width() / featureMap.columns, area.height() / featureMap.rows);
    std::array<QList<QLineF>, kShadeCount> strokes;
    for (int c = 0; c < values.rows; ++c) {
        const auto [row, column] = std::div(c, featureMap.columns);
        const QPointF centre = area.topLeft() + QPointF((column + 0.5) * cell.width(), (row + 0.5) * cell.height());
        for (int d = 0; d < kLineCount; ++d) {
            // An edge is perpendicular to its gradient.
            const Vec2 direction = Mat2::rotation(kPi * d / kLineCount).yAxis();
            const QPointF halfStroke(0.46 * direction.x * cell.width(), 0.46 * direction.y * cell.height());
            const float magnitude = std::max(0.F, values.row(c)[d] / maxValue);
            strokes[static_cast<int>(std::lround(magnitude * std::sqrt(magnitude) * (kShadeCount - 1)))].append(
                {centre - halfStroke, centre + halfStroke});
        }
    }
    painter.fillRect(area, QColor(14, 17, 23));
    for (int shade = 1; shade < kShadeCount; ++shade) {
        painter.setPen(QPen(applyAlpha(Qt::white, 1.0 * shade / (kShadeCount - 1)), cell.width() > 16 ? 1.8 : 1));
        painter.drawLines(strokes[shade]);
    }
}

QRectF drawPanelTitle(FigurePainter& painter, QRectF& area, const QString& title, const QString& description,
                      QSizeF contentSize) {
    painter.drawLabel(takeTop(area, 18), title, TextStyle::Strong);
    painter.drawLabel(takeTop(area, 16, 5), description, TextStyle::Small);
    return {area.topLeft(), contentSize.scaled(area.size(), Qt::KeepAspectRatio)};
}

} // namespace partscope
