#include "app/annotate/image_cache.h"

#include "engine/core/sequences.h"
#include "engine/features/image_pyramid.h"

namespace partscope {
namespace {

std::shared_ptr<const DisplayImage> createDisplayImage(Image pixels) {
    constexpr int kMaxPreviewSide = 2048;
    DisplayImage image{std::move(pixels)};
    if (std::max(image.original.width, image.original.height) > kMaxPreviewSide) {
        image.preview = downscaleToFit(image.original, kMaxPreviewSide);
    }
    return std::make_shared<DisplayImage>(std::move(image));
}

} // namespace

void ImageCache::requestImages(std::vector<std::filesystem::path> paths,
                               std::function<void(const LoadResult&)> onLoaded) {
    requestedPaths_ = std::move(paths);
    onLoaded_ = std::move(onLoaded);
    processRequests();
}

void ImageCache::storeResult(LoadResult result) {
    cache_[loadingSignature_] = std::move(result);
    processRequests();
}

void ImageCache::processRequests() {
    const std::vector<Fingerprint> signatures = mapToVector(requestedPaths_, computeFileSignature);
    std::erase_if(cache_, [&](const auto& entry) { return !std::ranges::contains(signatures, entry.first); });
    const auto firstUncached =
        std::ranges::find_if(signatures, [&](Fingerprint signature) { return !cache_.contains(signature); });
    if (firstUncached != signatures.end() && !taskQueue_.isBusy()) {
        loadingSignature_ = *firstUncached;
        taskQueue_.enqueue([this, path = requestedPaths_[firstUncached - signatures.begin()]](
                               const Workers&) { return createDisplayImage(loadImage_(path)); },
                           [this](const auto& image) { storeResult(image); });
    }
    if (onLoaded_ && firstUncached != signatures.begin()) {
        std::exchange(onLoaded_, {})(LoadResult(cache_.at(signatures.front())));
    }
}

} // namespace partscope
