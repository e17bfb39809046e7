#include "widgets/views/classifier/belief_drawing.h"

#include "widgets/base/conversions.h"

namespace partscope {

/// The colour map covers this range below the log of the belief's peak: ln(100).
constexpr float kDisplayRangeNats = 4.6F;

QImage renderHeatMap(const Kde& belief, const Image& image, int stride) {
    Matrix density((image.height + stride - 1) / stride, (image.width + stride - 1) / stride);
    const float logPeak = findPeak(belief).logDensity;
    for (const Kernel& kernel : belief.kernels) {
        const auto computePixelRange = [&](float centre, float variance, int limit) {
            const auto toCellIndex = [&](float offset) {
                return static_cast<int>(std::clamp((centre + offset) / stride, 0.F, static_cast<float>(limit)));
            };
            const float radius = 3.5F * std::sqrt(variance);
            return std::pair(toCellIndex(-radius), toCellIndex(radius + stride));
        };
        const auto [left, right] = computePixelRange(kernel.frame.centre.x, kernel.covariance.xx, density.columns);
        const auto [top, bottom] = computePixelRange(kernel.frame.centre.y, kernel.covariance.yy, density.rows);
        for (int y = top; y < bottom && kernel.logHeight > logPeak - 2 * kDisplayRangeNats; ++y) {
            for (int x = left; x < right; ++x) {
                density(y, x) += std::exp(kernel.computeLogValue({(x + 0.5F) * stride, (y + 0.5F) * stride}) - logPeak);
            }
        }
    }
    return toQImage(density, [](float value) -> QColor {
        const double intensity = 1 + std::log(value) / kDisplayRangeNats;
        return intensity > 0 ? applyAlpha(getHeatColour(intensity), std::min(0.88, 2.2 * intensity)) : Qt::transparent;
    });
}

void drawBackdrop(FigurePainter& painter, QRectF area, const Image& image, const Image& workingImage, int dimAlpha) {
    const QRectF imageRect = fitRect(toSize(workingImage), area);
    painter.drawScaledImage(imageRect, toQImage(image));
    painter.fillRect(imageRect, QColor(8, 10, 20, dimAlpha));
    painter.setClipRect(imageRect, Qt::IntersectClip);
    painter.translate(imageRect.topLeft());
    painter.scale(imageRect.width() / workingImage.width, imageRect.height() / workingImage.height);
}

void drawPatchOutline(FigurePainter& painter, const ClassGraph& graph, int nodeIndex, const AffineFrame& frame,
                      const QColor& colour, double width) {
    const Vec2 size = graph.isWord(nodeIndex) ? Vec2{2, 2} : graph.getCompound(nodeIndex).patchSize;
    painter.save();
    painter.setWorldTransform(toTransform(frame), true);
    painter.drawOutline(QRectF(-size.x / 2, -size.y / 2, size.x, size.y), colour, width);
    painter.restore();
}

} // namespace partscope
