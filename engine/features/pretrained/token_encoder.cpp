#include "engine/features/pretrained/token_encoder.h"

#include "engine/core/error.h"
#include "engine/data/image_hashes.h"
#include "engine/features/image_pyramid.h"
#include "engine/features/pretrained/transformer.h"

namespace partscope {

const VisionTransformer& TokenEncoder::getTransformer() const {
    const std::scoped_lock lock(mutex_);
    if (!transformer_) {
        transformer_ = std::make_shared<VisionTransformer>(*weights_);
    }
    return *transformer_;
}

const TokenEncoder& requireEncoder(const std::shared_ptr<const TokenEncoder>& encoder) {
    if (!encoder) {
        throw Error("pretrained descriptors need weights, which are not installed: " + std::string(kWeightsRemedy));
    }
    return *encoder;
}

TokenMap TokenEncoder::encodeImage(const Image& image, int tokenCount) const {
    // Increment it when the arithmetic of the transformer changes.
    constexpr int kCacheVersion = 1;
    const TransformerConfig& config = weights_->config();
    const Size grid = computeTokenGrid(image.size(), tokenCount);
    const Image pixels = resizeImage(image, grid.width * config.patchSize, grid.height * config.patchSize);
    const Fingerprint key =
        computeFingerprint(kCacheVersion, weights_->hash(), config.computeKey(), computeContentHash(pixels));
    if (const auto bytes = cache_ ? cache_->readEntry(key) : std::nullopt;
        bytes && sizeOf(*bytes) == (grid.width * grid.height + 1) * config.width) {
        return {grid, config.width, {bytes->begin(), bytes->end()}};
    }
    TokenMap map = TokenMap::fromTokens(grid, getTransformer().computeTokens(pixels));
    if (cache_) {
        cache_->writeEntry(key, {reinterpret_cast<const char*>(map.codes.data()), map.codes.size()});
    }
    return map;
}

} // namespace partscope
