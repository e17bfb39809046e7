#include "engine/features/feature_extractor.h"

namespace partscope {

Image SamplingGrid::resamplePixels(const ImagePyramid& pyramid) const {
    const Size pixelSize{size.width * cellSize, size.height * cellSize};
    return region ? pyramid.warpRegion(*region, pixelSize) : pyramid.resampleImage(pixelSize);
}

std::vector<FeatureMap> FeatureSampler::sampleGrid(const SamplingGrid& grid, int levelCount) const {
    const AffineFrame region = grid.region.value_or(Box::fromSize(pyramid.size()).toFrame());
    return mapIndices(levelCount, [&](int level) {
        const Size size{grid.size.width >> level, grid.size.height >> level};
        const Mat2 halfCell = Mat2::diagonal(1.F / size.width, 1.F / size.height);
        const auto computeCellFrame = [&](int i) -> AffineFrame {
            const auto [y, x] = std::div(i, size.width);
            return {region.toImage(halfCell * Vec2{2.F * x + 1, 2.F * y + 1} - Vec2{1, 1}), region.pose * halfCell};
        };
        return FeatureMap(size, describeRegions(mapIndices(size.width * size.height, computeCellFrame)));
    });
}

void FeatureSampler::streamFeatureMap(const SamplingGrid& grid, const BandConsumer& consume) const {
    consume(0, sampleGrid(grid, 1).front());
}

const FeatureSampler& FeatureSource::getSampler(const FeatureExtractor& extractor) const {
    const std::scoped_lock lock(samplers_->mutex);
    std::unique_ptr<FeatureSampler>& sampler = samplers_->byCacheKey[extractor.computeCacheKey()];
    if (!sampler) {
        sampler = extractor.createSampler(pyramid_);
    }
    return *sampler;
}

} // namespace partscope
