#include "engine/features/pretrained/pretrained_extractor.h"

#include "engine/core/error.h"
#include "engine/features/pretrained/token_statistics.h"
#include "engine/numeric/dot_products.h"

namespace partscope {
namespace {

/// A token depends on the pixels around its patch, so a region averages only the tokens in this fraction of each side.
constexpr float kPooledFraction = 2.F / 3;

/// The unit intervals from `first` to `end` that [low, high] overlaps, after it is clamped to overlap [0, length].
struct TokenInterval {
    TokenInterval(float centre, float radius, int length)
        : low(std::clamp(centre - radius, 0.F, length - 0.01F)),
          high(std::clamp(centre + radius, low + 0.01F, low + 0.01F + length)), first(static_cast<int>(low)),
          end(std::min(length, static_cast<int>(std::ceil(high)))) {
        high = std::min(high, 1.F * length);
    }

    float computeWeight(int index) const {
        return (std::min(high, index + 1.F) - std::max(low, 1.F * index)) / (high - low);
    }

    float low;
    float high;
    int first;
    int end;
};

class TokenSampler : public FeatureSampler {
public:
    TokenSampler(const ImagePyramid& image, TokenMap tokens) : FeatureSampler(image), tokens_(std::move(tokens)) {
        inverseNorms_ = mapIndices(tokens_.tokenCount(), [&](int t) {
            return 1 / std::sqrt(sumOf(tokens_.getCodes(t), 0, [](int code) { return code * code; }) + 1e-6F);
        });
    }

    const TokenMap& tokens() const { return tokens_; }

    Matrix describeRegions(std::span<const AffineFrame> frames) const override {
        const auto [columnCount, rowCount] = tokens_.gridSize;
        const Mat2 toGrid =
            Mat2::diagonal(1.F * columnCount / pyramid.size().width, 1.F * rowCount / pyramid.size().height);
        Matrix descriptors(sizeOf(frames), tokens_.width);
        for (int f = 0; f < descriptors.rows; ++f) {
            // A rotated region is replaced by the upright one with the same variances.
            const Vec2 centre = toGrid * frames[f].centre;
            const Mat2 axes = (kPooledFraction * toGrid * frames[f].pose).transposed();
            const TokenInterval columns(centre.x, axes.xAxis().length(), columnCount);
            const TokenInterval rows(centre.y, axes.yAxis().length(), rowCount);
            for (int y = rows.first; y < rows.end; ++y) {
                for (int x = columns.first; x < columns.end; ++x) {
                    const int t = y * columnCount + x;
                    addScaled(descriptors.row(f), rows.computeWeight(y) * columns.computeWeight(x) * inverseNorms_[t],
                              tokens_.getCodes(t));
                }
            }
        }
        return descriptors;
    }

    std::vector<ChannelPreview> createPreviews(const SamplingGrid& grid) const override {
        std::call_once(coloursFlag_, [&] { colours_ = renderPrincipalColours(tokens_); });
        const AffineFrame region = grid.region.value_or(Box::fromSize(pyramid.size()).toFrame());
        const Mat2 toGrid =
            Mat2::diagonal(1.F * colours_.width / pyramid.size().width, 1.F * colours_.height / pyramid.size().height);
        return {{"Principal components as colours",
                 ImagePyramid(colours_).warpRegion({toGrid * region.centre, toGrid * region.pose},
                                                   {4 * grid.size.width, 4 * grid.size.height})}};
    }

private:
    TokenMap tokens_;
    std::vector<float> inverseNorms_;
    mutable std::once_flag coloursFlag_;
    mutable Image colours_;
};

} // namespace

PretrainedExtractor::PretrainedExtractor(std::shared_ptr<const TokenEncoder> encoder, int tokenCount)
    : FeatureExtractor("pretrained", {{.key = "pretrained",
                                       .name = "DINOv2",
                                       .help = "Tokens of a pretrained vision transformer. Requires its weights.",
                                       .channelCount = encoder ? encoder->width() : 384,
                                       .componentCount = 96}}),
      encoder_(std::move(encoder)), tokenCount_(tokenCount),
      cacheKey_(computeFingerprint(key(), encoder_ ? encoder_->weights().computeKey() : Fingerprint(), tokenCount)) {}

std::unique_ptr<FeatureSampler> PretrainedExtractor::createSampler(const ImagePyramid& pyramid) const {
    return std::make_unique<TokenSampler>(pyramid, requireEncoder(encoder_).encodeImage(pyramid.image(), tokenCount_));
}

const TokenMap& PretrainedExtractor::getTokens(const FeatureSource& source) const {
    return dynamic_cast<const TokenSampler&>(source.getSampler(*this)).tokens();
}

std::vector<AffineFrame> listTokenRegions(Size gridSize, Size imageSize) {
    const Mat2 toImage =
        Mat2::diagonal(1.F * imageSize.width / gridSize.width, 1.F * imageSize.height / gridSize.height);
    return mapIndices(gridSize.width * gridSize.height, [&](int t) {
        const auto [y, x] = std::div(t, gridSize.width);
        return AffineFrame{toImage * Vec2{x + 0.5F, y + 0.5F}, (0.5F / kPooledFraction) * toImage};
    });
}

std::shared_ptr<const FeatureExtractor> createPretrainedExtractor() {
    return std::make_shared<PretrainedExtractor>(nullptr, 0);
}

} // namespace partscope
