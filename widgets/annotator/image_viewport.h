#pragma once

#include "engine/core/image.h"

#include <QImage>
#include <QTransform>

namespace partscope {

struct DisplayImage {
    Image original;
    /// A screen-sized copy for low zoom levels; empty if `original` is no larger than that.
    Image preview;
};

/// The zoom, pan, brightness and contrast of a displayed image. The rendered pixels are cached between repaints.
class ImageViewport {
public:
    const std::shared_ptr<const DisplayImage>& image() const { return image_; }
    /// Preserves the zoom if the new image has the same size.
    void setImage(std::shared_ptr<const DisplayImage> image);
    void setArea(QSize area, double pixelRatio);
    /// `brightness` and `contrast` are in [-1, 1].
    void setTone(double brightness, double contrast);

    QSize imageSize() const { return image_ ? QSize(image_->original.width, image_->original.height) : QSize(); }
    double scale() const { return scale_; }
    QTransform toScreen() const { return {scale_, 0, 0, scale_, origin_.x(), origin_.y()}; }
    QPointF toImage(QPointF screenPoint) const { return (screenPoint - origin_) / scale_; }

    void fitToArea() { setZoom(computeFitScale(), {}); }
    /// The image point at `anchor` stays fixed on screen.
    void setZoom(double scale, QPointF anchor);
    void panBy(QPointF delta);

    /// The result has the size of the viewport area, and is transparent outside the image.
    const QImage& renderImage();

private:
    double computeFitScale() const;

    std::shared_ptr<const DisplayImage> image_;
    QSize area_;
    double pixelRatio_ = 1;
    double scale_ = 1;
    QPointF origin_;
    bool isFitted_ = true;
    double brightness_ = 0;
    double contrast_ = 0;
    QImage renderCache_;
};

} // namespace partscope
