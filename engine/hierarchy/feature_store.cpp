#include "engine/hierarchy/feature_store.h"

#include "engine/data/image_hashes.h"

namespace partscope {

void FeatureStore::setOptions(const ClassifierOptions& options) {
    options_ = options;
    regionOptionsKey_ = computeStageKey(options, ClassifierOptions::Stage::Features);
    regions_.beginPinning();
    features_.beginPinning();
}

void FeatureStore::setSpace(const AppearanceSpace& space, Fingerprint spaceKey) {
    space_ = space;
    if (std::exchange(spaceKey_, spaceKey) != spaceKey) {
        features_.evictUnpinned();
    }
}

FeatureStore::ImageRegions FeatureStore::loadRegions(const LabelledImage& image) {
    const Image pixels = loadImage_(image.path);
    contentHashes_.getOrCompute(image.signature, [&] { return computeContentHash(pixels); });
    const ImagePyramid pyramid = createWorkingPyramid(pixels, options_.appearance.pixelCount);
    const auto detectRegions = [&] { return CachedRegions{findImageRegions(pyramid, options_)}; };
    return {pyramid, regions_.getOrCompute(image.signature.combine(regionOptionsKey_), detectRegions)->frames};
}

std::shared_ptr<const ImageFeatures> FeatureStore::getFeatures(const LabelledImage& image, bool shouldCache) {
    const auto computeFeatures = [&] {
        auto [pyramid, frames] = loadRegions(image);
        return ImageFeatures(std::move(pyramid), std::move(frames), space_);
    };
    const Fingerprint key = image.signature.combine(spaceKey_);
    const auto features = shouldCache ? features_.getOrCompute(key, computeFeatures) : features_.find(key);
    return features ? features : std::make_shared<const ImageFeatures>(computeFeatures());
}

std::uint64_t FeatureStore::getContentHash(const LabelledImage& image) {
    return *contentHashes_.getOrCompute(image.signature, [&] { return computeContentHash(loadImage_(image.path)); });
}

} // namespace partscope
