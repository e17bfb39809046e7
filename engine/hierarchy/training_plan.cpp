#include "engine/hierarchy/training_plan.h"

#include "engine/core/error.h"
#include "engine/core/text.h"

#include <format>

namespace partscope {
namespace {

/// Small, to reduce the latency of the first codebook.
constexpr int kMaxSpaceImageCount = 40;

std::vector<int> shuffleClasses(const std::vector<ClassImages>& classes, Fingerprint seed) {
    std::vector<int> order = makeIndices(sizeOf(classes));
    std::ranges::stable_sort(order, {}, [&](int classIndex) { return seed.combine(classes[classIndex].name); });
    return order;
}

/// The first image of each class in `classIndices`, then the second, and so on, up to `imagesPerClass`.
std::vector<LabelledImage> interleaveImages(const std::vector<ClassImages>& classes,
                                            const std::vector<int>& classIndices, int imagesPerClass) {
    std::vector<LabelledImage> images;
    for (int rank = 0; rank < imagesPerClass; ++rank) {
        for (const int classIndex : classIndices) {
            images.append_range(classes[classIndex].images | std::views::drop(rank) | std::views::take(1));
        }
    }
    return images;
}

} // namespace

void validateDatasetSize(const ClassData& dataset) {
    constexpr int kMaxCount = ClassifierTrainer::kMaxImageCount;
    constexpr int kMaxProduct = ClassifierTrainer::kMaxImageClassProduct;
    const long imageCount = sizeOf(dataset.train) + sizeOf(dataset.heldOut);
    if (sizeOf(dataset.train) > kMaxCount || imageCount * sizeOf(dataset.classes) > kMaxProduct) {
        throw Error(std::format(
            "{}: {} in {} exceed the limits: at most {} training images, and at most {} for images times classes",
            dataset.root.string(), formatCount(imageCount, "image"),
            formatCount(sizeOf(dataset.classes), "class", "classes"), kMaxCount, kMaxProduct));
    }
}

std::vector<LabelledImage> subsampleHeldOut(const std::vector<LabelledImage>& heldOut) {
    constexpr int kMaxCount = 120;
    const int count = std::min(kMaxCount, sizeOf(heldOut));
    return mapIndices(count, [&](int i) { return heldOut[i * sizeOf(heldOut) / count]; });
}

std::vector<Stage> planStages(const ClassifierRequest& request) {
    // Costs are approximate milliseconds for the default preset.
    const ClassData& dataset = request.dataset;
    const double classCount = sizeOf(dataset.classes);
    const double codebookImageCount =
        std::min<double>(sizeOf(dataset.train), classCount * request.options.codebook.maxImageCount);
    double cachedImageCount = codebookImageCount;
    std::vector<Stage> stages{{"Regions", 12.0 * kMaxSpaceImageCount}, {"Codebook", 26 * codebookImageCount}};
    for (int level = 1; level <= request.options.graph.levels; ++level) {
        const bool isLastLevel = level == request.options.graph.levels;
        const double imageCount =
            sizeOf(dataset.train) + sizeOf(isLastLevel ? dataset.heldOut : subsampleHeldOut(dataset.heldOut));
        const double evaluationCost =
            (16 + 0.6 * classCount) * (imageCount - cachedImageCount) + imageCount * classCount * 0.5 * level;
        if (level > 1) {
            stages.push_back({"Level " + std::to_string(level), classCount * (60 + 300.0 / (level - 1))});
        }
        if (request.evaluateEveryLevel && !isLastLevel) {
            stages.back().cost += evaluationCost;
            cachedImageCount = imageCount;
        } else if (isLastLevel) {
            stages.push_back({"Classifier", evaluationCost});
        }
    }
    return stages;
}

std::vector<LabelledImage> selectSpaceImages(const std::vector<ClassImages>& classes, std::uint64_t seed) {
    constexpr int kMaxClassCount = 8;
    std::vector<int> classIndices = shuffleClasses(classes, computeFingerprint(seed));
    truncate(classIndices, kMaxClassCount);
    return interleaveImages(classes, classIndices, kMaxSpaceImageCount / kMaxClassCount);
}

std::vector<LabelledImage> selectNegativeImages(const std::vector<ClassImages>& classes, int classIndex, int maxCount,
                                                std::uint64_t seed) {
    constexpr int kMaxImagesPerClass = 12;
    std::vector<int> classIndices = shuffleClasses(classes, computeFingerprint(seed, classes[classIndex].name));
    std::erase(classIndices, classIndex);
    truncate(classIndices, maxCount);
    std::vector<LabelledImage> images = interleaveImages(classes, classIndices, kMaxImagesPerClass);
    truncate(images, maxCount);
    return images;
}

Fingerprint combineSignatures(Fingerprint key, std::span<const LabelledImage> images) {
    for (const LabelledImage& image : images) {
        key = key.combine(image.signature);
    }
    return key;
}

} // namespace partscope
