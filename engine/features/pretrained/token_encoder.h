#pragma once

#include "engine/core/image.h"
#include "engine/features/pretrained/token_map.h"
#include "engine/features/pretrained/weights.h"

#include <memory>
#include <mutex>

namespace partscope {

class VisionTransformer;

/// Encodes images with a pretrained transformer, through a cache. Thread-safe.
class TokenEncoder {
public:
    /// `cache` may be null.
    TokenEncoder(std::shared_ptr<const WeightSource> weights, std::shared_ptr<FeatureCache> cache)
        : weights_(std::move(weights)), cache_(std::move(cache)) {}

    const WeightSource& weights() const { return *weights_; }
    int width() const { return weights_->config().width; }
    /// Throws Error if a tensor is invalid. Otherwise the first image that is not cached would report that as its own
    /// error.
    void loadWeights() const { getTransformer(); }
    /// Resizes `image` to about `tokenCount` patches. The result does not depend on whether it was cached.
    TokenMap encodeImage(const Image& image, int tokenCount) const;

private:
    /// Reads the weights on the first call.
    const VisionTransformer& getTransformer() const;

    std::shared_ptr<const WeightSource> weights_;
    std::shared_ptr<FeatureCache> cache_;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const VisionTransformer> transformer_;
};

/// Tells the user how to install the weights.
inline constexpr std::string_view kWeightsRemedy = "run \"partscope weights download\", or set PARTSCOPE_WEIGHTS to a "
                                                   "directory with config.json and model.safetensors";

/// Throws Error with the remedy if `encoder` is null.
const TokenEncoder& requireEncoder(const std::shared_ptr<const TokenEncoder>& encoder);

} // namespace partscope
