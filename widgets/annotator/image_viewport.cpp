#include "widgets/annotator/image_viewport.h"

#include "widgets/base/conversions.h"

#include <QPainter>

#include <span>

namespace partscope {
namespace {

/// Padding in screen pixels, so that a drag can start on the image border.
constexpr double kMargin = 14;

void applyTone(QImage& image, const QRect& area, double brightness, double contrast) {
    std::array<int, 256> table{};
    for (int level = 0; level < 256; ++level) {
        const double gammaCorrected = std::pow(level / 255.0, std::exp2(-2 * brightness));
        table[level] = std::clamp(qRound(255 * (0.5 + (gammaCorrected - 0.5) * std::exp2(2 * contrast))), 0, 255);
    }
    for (int y = area.top(); y <= area.bottom(); ++y) {
        for (QRgb& pixel : std::span(reinterpret_cast<QRgb*>(image.scanLine(y)) + area.left(), area.width())) {
            pixel = qAlpha(pixel) == 255 ? qRgb(table[qRed(pixel)], table[qGreen(pixel)], table[qBlue(pixel)]) : pixel;
        }
    }
}

} // namespace

void ImageViewport::setImage(std::shared_ptr<const DisplayImage> image) {
    const QSize previousSize = imageSize();
    image_ = std::move(image);
    renderCache_ = {};
    if (imageSize() != previousSize) {
        fitToArea();
    }
}

void ImageViewport::setArea(QSize area, double pixelRatio) {
    if (area != area_ || pixelRatio != pixelRatio_) {
        area_ = area;
        pixelRatio_ = pixelRatio;
        isFitted_ ? fitToArea() : panBy({});
    }
}

void ImageViewport::setTone(double brightness, double contrast) {
    brightness_ = brightness;
    contrast_ = contrast;
    renderCache_ = {};
}

double ImageViewport::computeFitScale() const {
    return image_ ? std::max(1e-4, std::min((area_.width() - 2 * kMargin) / image_->original.width,
                                            (area_.height() - 2 * kMargin) / image_->original.height))
                  : 1;
}

void ImageViewport::setZoom(double scale, QPointF anchor) {
    const QPointF imageAnchor = toImage(anchor);
    scale_ = std::clamp(scale, std::min(computeFitScale(), 1.0), std::max(computeFitScale(), 48.0));
    isFitted_ = scale_ == computeFitScale();
    panBy(anchor - scale_ * imageAnchor - origin_);
}

void ImageViewport::panBy(QPointF delta) {
    const auto clampOrigin = [&](double position, double imageLength, double areaLength) {
        const double slack = areaLength - scale_ * imageLength;
        return slack >= 2 * kMargin - 0.01 ? slack / 2 : std::clamp(position, slack - kMargin, kMargin);
    };
    origin_ = {clampOrigin(origin_.x() + delta.x(), imageSize().width(), area_.width()),
               clampOrigin(origin_.y() + delta.y(), imageSize().height(), area_.height())};
    renderCache_ = {};
}

const QImage& ImageViewport::renderImage() {
    if (renderCache_.isNull() && image_) {
        renderCache_ = QImage(area_ * pixelRatio_, QImage::Format_ARGB32_Premultiplied);
        renderCache_.fill(Qt::transparent);
        const double deviceScale = scale_ * pixelRatio_;
        const QRectF target(origin_ * pixelRatio_, deviceScale * QSizeF(imageSize()));
        QPainter painter(&renderCache_);
        // Nearest-neighbour sampling from 3x zoom, so that box edges can be aligned to pixel boundaries.
        painter.setRenderHint(QPainter::SmoothPixmapTransform, deviceScale < 3);
        painter.drawImage(target,
                          toQImage(target.width() <= image_->preview.width ? image_->preview : image_->original));
        painter.end();
        if (brightness_ != 0 || contrast_ != 0) {
            applyTone(renderCache_, target.toAlignedRect() & renderCache_.rect(), brightness_, contrast_);
        }
        renderCache_.setDevicePixelRatio(pixelRatio_);
    }
    return renderCache_;
}

} // namespace partscope
