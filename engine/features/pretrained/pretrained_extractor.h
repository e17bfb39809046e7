#pragma once

#include "engine/features/feature_extractor.h"
#include "engine/features/pretrained/token_encoder.h"

namespace partscope {

/// Describes a region by the mean of its tokens, which come from one encoding of the whole image.
class PretrainedExtractor : public FeatureExtractor {
public:
    /// The registered instance has no `encoder` and cannot create samplers. Each model owns an instance that has one.
    PretrainedExtractor(std::shared_ptr<const TokenEncoder> encoder, int tokenCount);

    const TokenEncoder& encoder() const { return *encoder_; }
    bool isPretrained() const override { return true; }
    Fingerprint computeCacheKey() const override { return cacheKey_; }
    std::unique_ptr<FeatureSampler> createSampler(const ImagePyramid& pyramid) const override;
    /// Encodes the image on first use. The result is valid as long as `source`.
    const TokenMap& getTokens(const FeatureSource& source) const;

private:
    std::shared_ptr<const TokenEncoder> encoder_;
    int tokenCount_;
    Fingerprint cacheKey_;
};

/// One region per patch token, in row-major order, whose descriptor is that token.
std::vector<AffineFrame> listTokenRegions(Size gridSize, Size imageSize);

/// Identifies the weights that a model was trained with. The hash is empty if it uses none.
struct WeightsReference {
    std::string hash;
    int tokenWidth = 0;
    /// The value of TransformerConfig::computeKey().
    std::uint64_t configKey = 0;

    static WeightsReference fromEncoder(const TokenEncoder& encoder) {
        return {encoder.weights().hash(), encoder.width(), encoder.weights().config().computeKey().value()};
    }
    friend bool operator==(const WeightsReference&, const WeightsReference&) = default;
};

} // namespace partscope
