#pragma once

#include "engine/core/lru_cache.h"
#include "engine/core/progress.h"
#include "engine/core/random.h"
#include "engine/core/workers.h"
#include "engine/crf/graph/window_feature_space.h"
#include "engine/crf/proposals/filter.h"
#include "engine/data/detection_dataset.h"
#include "engine/data/image_files.h"

#include <map>

namespace partscope {

struct TrainingObject {
    int classIndex = 0;
    Box box;
};

/// An image whose annotations are validated against its decoded size.
struct TrainingImage {
    std::filesystem::path path;
    std::string name;
    /// A fingerprint of the file signature and the annotations.
    Fingerprint version;
    Size size;
    bool isFullyLabelled = true;
    std::vector<TrainingObject> objects;
    std::vector<TrainingObject> rejectedProposals;
    /// Difficult, crowd and invalid boxes, which are neither positives nor negatives.
    Annotations ignoredRegions;
    /// One message per invalid box.
    std::vector<std::string> invalidBoxWarnings;
    std::uint64_t contentHash = 0;

    /// The maximum IoU of `box` with an object of class `classIndex`.
    double computeMaxIou(int classIndex, const Box& box) const;
    bool overlapsIgnoredRegion(const Box& box) const;
    bool hasLabels() const { return isFullyLabelled || !objects.empty() || !rejectedProposals.empty(); }
    /// True if the image has one object, which covers more than 90% of its area.
    bool isCrop() const { return objects.size() == 1 && objects[0].box.area() > 0.9 * Box::fromSize(size).area(); }
};
/// The labels of `image` for an image of `size`, with `transform` applied to each box.
TrainingImage transformLabels(TrainingImage image, Size size, const std::function<Box(const Box&)>& transform);

using TrainingImages = std::vector<const TrainingImage*>;

/// A view of the objects of all `images`.
inline auto joinObjects(const TrainingImages& images) {
    return images | std::views::transform(&TrainingImage::objects) | std::views::join;
}

/// Returns augmented copy `copyIndex` of `box`; copy 0 is unchanged. `maxJitter` is a fraction of the box size.
Window augmentBox(const Box& box, int copyIndex, bool shouldMirror, float maxJitter, Random& random);

/// A hash of the classes, the images and their annotations.
Fingerprint computeDatasetKey(const BoxData& dataset);

/// The training images of a detector, retained between warm starts.
class TrainingSet {
public:
    struct Changes {
        /// New or modified images, in a seeded random order.
        TrainingImages addedImages;
        /// The versions of removed or modified images.
        std::vector<Fingerprint> staleVersions;
    };

    explicit TrainingSet(ImageLoader loadImage) : loadImage_(std::move(loadImage)) {}

    /// Loads new and modified images. Unreadable images are reported and skipped.
    Changes updateImages(const BoxData& dataset, std::uint64_t seed, const Workers& workers, Observer& observer,
                         const std::function<void(double, const std::string&)>& onImageLoaded);
    /// True if at least half of the images of `dataset` are stored and unchanged, and every class still has boxes.
    bool canUpdateTo(const BoxData& dataset) const;

    /// Class indices are stable; new classes are appended.
    const std::vector<std::string>& classes() const { return classes_; }
    /// In a seeded random order.
    const TrainingImages& images() const { return orderedImages_; }
    /// Loads the image, unless it is cached. Thread-safe.
    std::shared_ptr<const FeatureSource> getSource(const std::filesystem::path& path);

private:
    TrainingImage createTrainingImage(const AnnotatedImage& image, Size size);
    int getOrAddClassIndex(const std::string& name);

    ImageLoader loadImage_;
    std::vector<std::string> classes_;
    std::map<Fingerprint, TrainingImage> imagesByVersion_;
    TrainingImages orderedImages_;
    LruCache<FeatureSource> cache_{300UZ << 20U};
};

} // namespace partscope
