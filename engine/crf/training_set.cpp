#include "engine/crf/training_set.h"

#include "engine/core/result.h"
#include "engine/core/text.h"
#include "engine/data/image_hashes.h"

#include <bit>
#include <set>

namespace partscope {
namespace {

Fingerprint computeVersion(const AnnotatedImage& image) {
    Fingerprint version =
        computeFingerprint(computeFileSignature(image.path), image.isFullyLabelled ? 1 : 0, image.objects.size());
    for (const Annotations* list : {&image.objects, &image.rejectedProposals}) {
        for (const Annotation& object : *list) {
            version = computeFingerprint(version, object.label, object.isDifficult ? 1 : 0, object.isCrowd ? 1 : 0);
            for (const double coordinate : {object.box.x0, object.box.y0, object.box.x1, object.box.y1}) {
                version = version.combine(std::bit_cast<std::uint64_t>(coordinate));
            }
        }
    }
    return version;
}

/// Unlabelled images contribute only background statistics, so at most 8 are loaded.
std::vector<const AnnotatedImage*> selectImagesToLoad(const BoxData& dataset) {
    std::vector<const AnnotatedImage*> images;
    int quota = 8;
    for (const AnnotatedImage& image : dataset.train) {
        if (image.isFullyLabelled || !image.objects.empty() || !image.rejectedProposals.empty() || quota-- > 0) {
            images.push_back(&image);
        }
    }
    return images;
}

std::set<std::string> collectLabelledClasses(const BoxData& dataset) {
    std::set<std::string> classes;
    for (const auto& object : dataset.train | std::views::transform(&AnnotatedImage::objects) | std::views::join) {
        if (!object.isIgnored() && !object.box.isEmpty()) {
            classes.insert(object.label);
        }
    }
    return classes;
}

} // namespace

Fingerprint computeDatasetKey(const BoxData& dataset) {
    Fingerprint key = computeFingerprint(joinStrings(dataset.classes, "\n"), dataset.train.size());
    for (const auto* images : {&dataset.train, &dataset.heldOut}) {
        for (const AnnotatedImage& image : *images) {
            key = computeFingerprint(key, image.name, computeVersion(image));
        }
    }
    return key;
}

double TrainingImage::computeMaxIou(int classIndex, const Box& box) const {
    return std::ranges::fold_left(objects, 0.0, [&](double maxIou, const TrainingObject& object) {
        return object.classIndex == classIndex ? std::max(maxIou, computeIou(box, object.box)) : maxIou;
    });
}

bool TrainingImage::overlapsIgnoredRegion(const Box& box) const {
    return std::ranges::any_of(ignoredRegions, [&](const Annotation& other) {
        return computeIou(box, other.box) > 0.3 || (other.isCrowd && computeIntersectionOverArea(box, other.box) > 0.5);
    });
}

TrainingImage transformLabels(TrainingImage image, Size size, const std::function<Box(const Box&)>& transform) {
    image.size = size;
    const auto transformBoxes = [&](auto& objects) {
        for (auto& object : objects) {
            object.box = transform(object.box);
        }
    };
    transformBoxes(image.objects);
    transformBoxes(image.rejectedProposals);
    transformBoxes(image.ignoredRegions);
    return image;
}

Window augmentBox(const Box& box, int copyIndex, bool shouldMirror, float maxJitter, Random& random) {
    if (copyIndex < (shouldMirror ? 2 : 1)) {
        return {box, copyIndex == 1};
    }
    const auto sampleJitter = [&](float limit) { return random.sampleUniform(-limit, limit); };
    const float logScale = sampleJitter(1.4F * maxJitter);
    return {applyBoxDelta(box, {sampleJitter(maxJitter), sampleJitter(maxJitter),
                                logScale + sampleJitter(0.6F * maxJitter), logScale + sampleJitter(0.6F * maxJitter)}),
            shouldMirror && copyIndex % 2 == 1, sampleJitter(0.1F)};
}

int TrainingSet::getOrAddClassIndex(const std::string& name) {
    if (!std::ranges::contains(classes_, name)) {
        classes_.push_back(name);
    }
    return static_cast<int>(std::ranges::find(classes_, name) - classes_.begin());
}

TrainingImage TrainingSet::createTrainingImage(const AnnotatedImage& image, Size size) {
    TrainingImage result{image.path, image.name, computeVersion(image), size, image.isFullyLabelled};
    for (const Annotation& object : image.objects) {
        const std::string error = validateBox(object.box, size);
        if (object.isIgnored() || !error.empty()) {
            result.ignoredRegions.push_back(object);
        } else {
            result.objects.push_back({getOrAddClassIndex(object.label), object.box.intersected(size)});
        }
        if (!error.empty()) {
            result.invalidBoxWarnings.push_back(image.name + ": skipped " + describeBox(object) + ": " + error);
        }
    }
    for (const Annotation& object : image.rejectedProposals) {
        if (validateBox(object.box, size).empty() && std::ranges::contains(classes_, object.label)) {
            result.rejectedProposals.push_back({getOrAddClassIndex(object.label), object.box.intersected(size)});
        }
    }
    return result;
}

bool TrainingSet::canUpdateTo(const BoxData& dataset) const {
    const auto images = selectImagesToLoad(dataset);
    const auto isUnchanged = [&](const auto* image) { return imagesByVersion_.contains(computeVersion(*image)); };
    const std::set<std::string> labelledClasses = collectLabelledClasses(dataset);
    return 2 * std::ranges::count_if(images, isUnchanged) >= sizeOf(images) &&
           std::ranges::all_of(classes_, [&](const std::string& name) { return labelledClasses.contains(name); });
}

TrainingSet::Changes TrainingSet::updateImages(const BoxData& dataset, std::uint64_t seed, const Workers& workers,
                                               Observer& observer,
                                               const std::function<void(double, const std::string&)>& onImageLoaded) {
    std::set<Fingerprint> currentVersions;
    const std::set<std::string> labelledClasses = collectLabelledClasses(dataset);
    std::vector<const AnnotatedImage*> pendingImages;
    for (const AnnotatedImage* image : selectImagesToLoad(dataset)) {
        if (!imagesByVersion_.contains(*currentVersions.insert(computeVersion(*image)).first)) {
            pendingImages.push_back(image);
        }
    }
    for (const std::string& name : dataset.classes) {
        if (labelledClasses.contains(name)) {
            getOrAddClassIndex(name);
        }
    }
    Changes changes;
    const auto isStale = [&](Fingerprint version) { return !currentVersions.contains(version); };
    changes.staleVersions = filterToVector(std::views::keys(imagesByVersion_), isStale);
    std::erase_if(imagesByVersion_, [&](const auto& entry) { return isStale(entry.first); });

    const auto describeImage = [&](int i) {
        return tryInvoke([&] {
            const auto source = getSource(pendingImages[i]->path);
            return std::pair(source->size(), computeContentHash(source->pyramid().image()));
        });
    };
    workers.mapInBatches(sizeOf(pendingImages), describeImage, [&](int i, const auto& sizeAndHash) {
        if (sizeAndHash) {
            TrainingImage image = createTrainingImage(*pendingImages[i], sizeAndHash->first);
            image.contentHash = sizeAndHash->second;
            changes.addedImages.push_back(&(imagesByVersion_[image.version] = image));
        } else {
            observer.onInputSkipped(sizeAndHash.error());
        }
        onImageLoaded((i + 1.0) / sizeOf(pendingImages), pendingImages[i]->name);
    });

    orderedImages_ = mapToVector(imagesByVersion_, [](const auto& entry) { return &entry.second; });
    for (TrainingImages* list : {&orderedImages_, &changes.addedImages}) {
        std::ranges::sort(*list, {}, [&](const TrainingImage* image) { return computeFingerprint(seed, image->name); });
    }
    return changes;
}

std::shared_ptr<const FeatureSource> TrainingSet::getSource(const std::filesystem::path& path) {
    return cache_.getOrCompute(computeFileSignature(path), [&] { return FeatureSource(loadImage_(path)); });
}

} // namespace partscope
