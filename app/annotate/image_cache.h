#pragma once

#include "engine/core/fingerprint.h"
#include "engine/core/result.h"
#include "engine/data/image_files.h"
#include "widgets/annotator/image_viewport.h"
#include "widgets/base/task_queue.h"

#include <filesystem>
#include <map>

namespace partscope {

/// Decodes the requested image and prefetches its neighbours, so that navigation has no decoding latency.
class ImageCache {
public:
    using LoadResult = Result<std::shared_ptr<const DisplayImage>>;

    explicit ImageCache(ImageLoader loadImage) : loadImage_(std::move(loadImage)) {}

    /// Calls `onLoaded` with the image at paths[0], synchronously if it is cached. A later request cancels the
    /// callback.
    void requestImages(std::vector<std::filesystem::path> paths, std::function<void(const LoadResult&)> onLoaded);

private:
    void processRequests();
    void storeResult(LoadResult result);

    ImageLoader loadImage_;

    std::vector<std::filesystem::path> requestedPaths_;
    std::function<void(const LoadResult&)> onLoaded_;
    std::map<Fingerprint, LoadResult> cache_;
    Fingerprint loadingSignature_;
    TaskQueue taskQueue_{[this](const QString& message) { storeResult(std::unexpected(message.toStdString())); }};
};

} // namespace partscope
