#include "app/annotate/token_prefetcher.h"

namespace partscope {

TokenPrefetcher::TokenPrefetcher(const AnnotationDocument& document, EncoderLoader loadEncoder, ImageLoader loadImage)
    : document_(document), loadEncoder_(std::move(loadEncoder)), loadImage_(std::move(loadImage)) {
    QObject::connect(&queue_, &TaskQueue::drained, &queue_, [this] { encodeNextImage(); });
}

void TokenPrefetcher::prefetchAround(std::array<int, 2> priorityIndices, int maxDistance, int tokenCount) {
    const std::vector<AnnotationRecord>& records = document_.dataset().records;
    std::vector indices(std::from_range, priorityIndices);
    for (int distance = 1; distance <= maxDistance && priorityIndices.front() >= 0; ++distance) {
        indices.insert(indices.end(), {priorityIndices.front() + distance, priorityIndices.front() - distance});
    }
    std::erase_if(indices, [&](int i) {
        return i < 0 || i >= sizeOf(records) || records[i].isMissing ||
               records[i].reviewStatus == ReviewStatus::Reviewed;
    });
    tokenCount_ = tokenCount;
    pendingPaths_ = mapToVector(indices | std::views::reverse, [&](int i) { return records[i].path; });
    encodeNextImage();
}

void TokenPrefetcher::encodeNextImage() {
    while (!queue_.isBusy() && !pendingPaths_.empty()) {
        const std::filesystem::path path = pendingPaths_.back();
        pendingPaths_.pop_back();
        const auto encode = [path, loadEncoder = loadEncoder_, loadImage = loadImage_,
                             tokenCount = tokenCount_](const Workers&) {
            requireEncoder(loadEncoder()).encodeImage(loadImage(path), tokenCount);
        };
        if (encodedImages_.emplace(path, tokenCount_).second) {
            queue_.enqueue(encode, [] {});
        }
    }
}

} // namespace partscope
