#pragma once

#include "engine/core/lru_cache.h"
#include "engine/data/classification_dataset.h"
#include "engine/hierarchy/appearance.h"

namespace partscope {

/// Loads the features of images for training, through caches that outlast a run. Features that do not fit are
/// recomputed on demand, with identical results. Methods that read an image throw Error if it is unreadable, and are
/// thread-safe.
class FeatureStore {
public:
    struct ImageRegions {
        ImagePyramid pyramid;
        std::vector<AffineFrame> frames;
    };

    explicit FeatureStore(ImageLoader loadImage) : loadImage_(std::move(loadImage)) {}

    const ImageLoader& imageLoader() const { return loadImage_; }
    /// Starts a run.
    void setOptions(const ClassifierOptions& options);
    /// Sets the space of getFeatures(), and evicts the features of any other.
    void setSpace(const AppearanceSpace& space, Fingerprint spaceKey);

    /// The regions do not depend on the space, so they are reused when it changes.
    ImageRegions loadRegions(const LabelledImage& image);
    std::shared_ptr<const ImageFeatures> getFeatures(const LabelledImage& image, bool shouldCache = true);
    std::uint64_t getContentHash(const LabelledImage& image);

private:
    struct CachedRegions {
        std::vector<AffineFrame> frames;

        std::size_t byteCount() const { return frames.size() * sizeof(AffineFrame); }
    };

    ImageLoader loadImage_;
    ClassifierOptions options_;
    Fingerprint regionOptionsKey_;
    AppearanceSpace space_;
    Fingerprint spaceKey_;
    LruCache<CachedRegions> regions_{100UZ << 20U};
    LruCache<ImageFeatures> features_{800UZ << 20U};
    LruCache<std::uint64_t> contentHashes_;
};

} // namespace partscope
