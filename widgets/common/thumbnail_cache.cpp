#include "widgets/common/thumbnail_cache.h"

#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/boxes.h"

#include <format>

namespace partscope {

ThumbnailCache::ThumbnailCache(ImageLoader loader, QSize size, int capacity, QObject* parent)
    : QObject(parent), loader_(std::move(loader)), size_(size), cache_(capacity) {}

QImage ThumbnailCache::getThumbnail(const std::filesystem::path& path, const Box& region) {
    const Fingerprint signature = computeFileSignature(path);
    const QString key =
        toQString(std::format("{} {} {} {} {}", signature.value(), region.x0, region.y0, region.x1, region.y1));
    if (const QImage* cachedImage = cache_.object(key)) {
        return *cachedImage;
    }
    cache_.insert(key, new QImage);
    const auto storeThumbnail = [this, key, path](const Result<QImage>& thumbnail) {
        errors_[path] = toQString(thumbnail.error_or(""));
        cache_.insert(key, new QImage(thumbnail.value_or(QImage())));
        Q_EMIT thumbnailLoaded();
    };
    // The latest request runs first, because it is the visible one.
    taskQueue_.enqueue([=, this](const Workers&) { return createThumbnail(path, signature, region); }, storeThumbnail,
                       TaskQueue::Position::Front);
    return {};
}

Result<QImage> ThumbnailCache::createThumbnail(const std::filesystem::path& path, Fingerprint signature,
                                               const Box& region) {
    if (lastImage_.first != signature) {
        lastImage_ = {signature, tryInvoke([&] { return loader_(path); })};
    }
    if (!lastImage_.second) {
        return std::unexpected(lastImage_.second.error());
    }
    const Image& image = *lastImage_.second;
    const Size size{image.width, image.height};
    const Box cropBox = region.isEmpty() ? Box::fromSize(size) : region.intersected(size);
    const QImage crop = cropBox.isEmpty() ? QImage() : toQImage(image).copy(toRect(cropBox).toAlignedRect());
    // Scaled to 2 * size_ for high-DPI screens.
    return crop.isNull() ? crop : crop.scaled(2 * size_, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

} // namespace partscope
