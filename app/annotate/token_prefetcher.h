#pragma once

#include "app/session/annotation_document.h"
#include "app/session/weights_session.h"
#include "engine/data/image_files.h"

namespace partscope {

/// Encodes the unfinished images nearest to the current one into the disk cache, one at a time, in the background.
class TokenPrefetcher {
public:
    TokenPrefetcher(const AnnotationDocument& document, EncoderLoader loadEncoder, ImageLoader loadImage);

    /// `priorityIndices` come first, and may contain -1. The others follow by their distance from the first, up to
    /// `maxDistance`.
    void prefetchAround(std::array<int, 2> priorityIndices, int maxDistance, int tokenCount);
    /// Lets the current image finish.
    void pause() { pendingPaths_.clear(); }
    bool isBusy() const { return queue_.isBusy(); }

private:
    void encodeNextImage();

    const AnnotationDocument& document_;
    EncoderLoader loadEncoder_;
    ImageLoader loadImage_;
    int tokenCount_ = 0;
    /// The next one is last.
    std::vector<std::filesystem::path> pendingPaths_;
    std::set<std::pair<std::filesystem::path, int>> encodedImages_;
    /// Training and the canvas report invalid weights and unreadable images.
    TaskQueue queue_{[](const QString& /*message*/) {}};
};

} // namespace partscope
