#pragma once

#include "engine/core/box.h"
#include "engine/core/result.h"
#include "engine/data/image_files.h"
#include "widgets/base/task_queue.h"

#include <QCache>
#include <QDebug>
#include <QImage>

#include <map>

namespace partscope {

/// Caches thumbnails of images or image regions, created on a worker thread on first request.
class ThumbnailCache : public QObject {
    Q_OBJECT

public:
    /// `capacity` must exceed the number of thumbnails visible at once.
    ThumbnailCache(ImageLoader loader, QSize size, int capacity, QObject* parent);
    ~ThumbnailCache() override { taskQueue_.cancel(); }

    /// Returns a null image while loading and after a failure. An empty `region` selects the full image.
    QImage getThumbnail(const std::filesystem::path& path, const Box& region = {});
    /// The error message if loading `path` failed; otherwise empty.
    QString getError(const std::filesystem::path& path) const {
        return errors_.contains(path) ? errors_.at(path) : QString();
    }

    /// Blocks until pending thumbnails are created; for rendering to a file, which has no later repaint.
    void waitForDone() { taskQueue_.waitForDone(); }

Q_SIGNALS:
    void thumbnailLoaded();

private:
    Result<QImage> createThumbnail(const std::filesystem::path& path, Fingerprint signature, const Box& region);

    ImageLoader loader_;
    QSize size_;
    QCache<QString, QImage> cache_;
    std::map<std::filesystem::path, QString> errors_;

    /// Worker thread only. Consecutive requests are often for regions of the same image.
    std::pair<Fingerprint, Result<Image>> lastImage_;
    TaskQueue taskQueue_{[](const QString& message) { qWarning() << "cannot create a thumbnail:" << message; }};
};

} // namespace partscope
