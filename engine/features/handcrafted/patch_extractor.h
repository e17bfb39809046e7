#pragma once

#include "engine/features/feature_extractor.h"

namespace partscope {

/// An extractor that computes each descriptor from the pixels of its region alone.
class PatchExtractor : public FeatureExtractor {
public:
    /// Fills `descriptor`, which has one element per channel.
    using DescribeFunction = void (*)(const ImagePyramid&, const AffineFrame&, std::span<float> descriptor);
    using PreviewFunction = ChannelPreview (*)(const Image& pixels);

    PatchExtractor(std::string extractorKey, std::vector<ChannelGroup> groups, DescribeFunction describe,
                   PreviewFunction createPreview = nullptr)
        : FeatureExtractor(std::move(extractorKey), std::move(groups)), describe_(describe),
          createPreview_(createPreview) {}

    std::unique_ptr<FeatureSampler> createSampler(const ImagePyramid& pyramid) const override {
        return std::make_unique<Sampler>(*this, pyramid);
    }

private:
    struct Sampler : FeatureSampler {
        Sampler(const PatchExtractor& owner, const ImagePyramid& image) : FeatureSampler(image), extractor(owner) {}

        Matrix describeRegions(std::span<const AffineFrame> frames) const override {
            Matrix descriptors(sizeOf(frames), extractor.channelCount());
            for (int f = 0; f < descriptors.rows; ++f) {
                extractor.describe_(pyramid, frames[f], descriptors.row(f));
            }
            return descriptors;
        }

        std::vector<ChannelPreview> createPreviews(const SamplingGrid& grid) const override {
            const PreviewFunction createPreview = extractor.createPreview_;
            return createPreview ? std::vector{createPreview(grid.resamplePixels(pyramid))}
                                 : std::vector<ChannelPreview>();
        }

        const PatchExtractor& extractor;
    };

    DescribeFunction describe_;
    PreviewFunction createPreview_;
};

} // namespace partscope
