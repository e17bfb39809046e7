#pragma once

#include "engine/core/fingerprint.h"
#include "engine/features/feature_map.h"
#include "engine/features/image_pyramid.h"

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <variant>

namespace partscope {

/// Consecutive channels of one descriptor. The models fit a separate PCA to each group.
struct ChannelGroup {
    /// The detector's options `descriptors.KEY` and `blocks.KEY` derive from it.
    std::string key;
    std::string name;
    std::string help;
    int channelCount = 0;
    /// The default number of principal components.
    int componentCount = 0;
    /// If true, the channels are non-negative, and the chi-squared feature map applies.
    bool isHistogram = false;
    /// The factors applied to the channels in the detector's scanning filters and in its window distance.
    float filterWeight = 1;
    float kernelWeight = 1;
    /// Each channel c below this count measures gradients of orientation c * 180 / kGlyphOrientationCount degrees.
    int orientedChannelCount = 0;
};

inline constexpr int kGlyphOrientationCount = 8;

/// A grid of square cells over an image.
struct SamplingGrid {
    Size size;
    /// The resolution at which pixel-based descriptors resample a cell; must be even.
    int cellSize = 8;
    /// Nullopt covers the entire image.
    std::optional<AffineFrame> region;

    Image resamplePixels(const ImagePyramid& pyramid) const;
};

/// A visualisation of one ChannelGroup: an image, a heat map in [0, 1], or kGlyphOrientationCount values per cell.
struct ChannelPreview {
    std::string caption;
    std::variant<Image, Matrix, FeatureMap> content;
};

/// Computes one extractor's features on one image. A handcrafted sampler resamples pixels for every request; an
/// expensive extractor computes one map in createSampler(), which its sampler interpolates. Thread-safe.
class FeatureSampler {
public:
    using BandConsumer = std::function<void(int firstRow, const FeatureMap& band)>;

    explicit FeatureSampler(ImagePyramid imagePyramid) : pyramid(std::move(imagePyramid)) {}
    virtual ~FeatureSampler() = default;

    /// Returns one row of all channels per frame. By default, the other methods use it to describe each cell.
    virtual Matrix describeRegions(std::span<const AffineFrame> frames) const = 0;
    /// Returns `levelCount` maps; the cell size doubles at each level.
    virtual std::vector<FeatureMap> sampleGrid(const SamplingGrid& grid, int levelCount) const;
    /// Like sampleGrid(), but with channels suited to linear filters, and in bands of rows that fit in the CPU cache.
    virtual void streamFeatureMap(const SamplingGrid& grid, const BandConsumer& consume) const;
    /// One preview per ChannelGroup; may be empty.
    virtual std::vector<ChannelPreview> createPreviews(const SamplingGrid& /*grid*/) const { return {}; }

protected:
    ImagePyramid pyramid;
};

/// A family of descriptors that are computed together. extractors.def registers each one.
class FeatureExtractor {
public:
    /// `key` is the value of the classifier's option `appearance.descriptor`.
    FeatureExtractor(std::string key, std::vector<ChannelGroup> groups)
        : key_(std::move(key)), groups_(std::move(groups)) {}
    virtual ~FeatureExtractor() = default;

    const std::string& key() const { return key_; }
    const std::vector<ChannelGroup>& channelGroups() const { return groups_; }
    int channelCount() const { return sumOf(groups_, 0, &ChannelGroup::channelCount); }
    /// Whether the detector describes every cell of a block. Otherwise it describes the block as one region.
    virtual bool isDense() const { return false; }
    /// Whether it is a PretrainedExtractor, which needs weights.
    virtual bool isPretrained() const { return false; }
    /// A hash of everything that the features depend on besides the pixels, such as weights.
    virtual Fingerprint computeCacheKey() const { return computeFingerprint(key_); }
    virtual std::unique_ptr<FeatureSampler> createSampler(const ImagePyramid& pyramid) const = 0;

private:
    std::string key_;
    std::vector<ChannelGroup> groups_;
};

/// An image and its samplers, each of which is created on first use. Copies share both. Thread-safe.
class FeatureSource {
public:
    explicit FeatureSource(ImagePyramid pyramid) : pyramid_(std::move(pyramid)) {}
    explicit FeatureSource(Image image) : pyramid_(std::move(image)) {}

    const ImagePyramid& pyramid() const { return pyramid_; }
    Size size() const { return pyramid_.size(); }
    std::size_t byteCount() const { return pyramid_.byteCount(); }
    const FeatureSampler& getSampler(const FeatureExtractor& extractor) const;

private:
    struct Samplers {
        std::mutex mutex;
        std::map<Fingerprint, std::unique_ptr<FeatureSampler>> byCacheKey;
    };

    ImagePyramid pyramid_;
    std::shared_ptr<Samplers> samplers_ = std::make_shared<Samplers>();
};

} // namespace partscope
