#include "engine/crf/proposals/filter_plan.h"

#include "engine/crf/proposals/whitening.h"
#include "engine/numeric/statistics.h"

namespace partscope {
namespace {

struct BoxStatistics {
    std::vector<float> logAspectRatios;
    std::vector<float> logSizes;
    std::vector<float> logRelativeSizes;
    int imageCount = 0;
    int cropCount = 0;
};

/// The range of `logSizes` (base 2) plus a margin that decreases with the sample count, converted to linear sizes.
std::array<float, 2> computePaddedRange(const std::vector<float>& logSizes) {
    Moments moments;
    for (const float size : logSizes) {
        moments.add(size);
    }
    const float margin = 0.25 + (0.3 + 1.5 * moments.standardDeviation()) / std::sqrt(sizeOf(logSizes));
    return {std::exp2(computeQuantile(logSizes, 0.02F) - margin), std::exp2(computeQuantile(logSizes, 0.98F) + margin)};
}

/// Each smaller octave costs 4 times as much, per class. Where the scan would upsample the image, the minimum size is
/// limited to `octaveBudget` octaves below the class median, which bounds the total cost of all classes.
SizeRange selectSizeRange(const BoxStatistics& statistics, int classCount, const DetectorOptions::Scan& options) {
    const float octaveBudget = std::max(1.5F, 3.5F - std::log2(1.F * classCount) / 2);
    const float median = computeQuantile(statistics.logSizes, 0.5F);
    const float maxOctavesBelow =
        std::max(octaveBudget, median - static_cast<float>(std::log2(options.cellSize * std::sqrt(options.cellCount))));
    SizeRange sizeRange{computePaddedRange(statistics.logSizes), computePaddedRange(statistics.logRelativeSizes)};
    sizeRange.absolute[0] = std::max(sizeRange.absolute[0], std::exp2(median - maxOctavesBelow));
    sizeRange.relative[0] = std::max(sizeRange.relative[0],
                                     std::exp2(computeQuantile(statistics.logRelativeSizes, 0.5F) - maxOctavesBelow));
    return sizeRange;
}

/// One shape per 0.7 octaves of aspect ratio spread, with at least kBoxesPerShape boxes per shape.
std::vector<Size> selectShapes(const BoxStatistics& statistics, const DetectorOptions::Scan& options) {
    constexpr int kBoxesPerShape = 10;
    constexpr float kMinCellSize = 3;
    const std::vector<float>& logRatios = statistics.logAspectRatios;
    const float spread = computeQuantile(logRatios, 0.9F) - computeQuantile(logRatios, 0.1F);
    const int maxShapeCount = std::clamp(sizeOf(logRatios) / kBoxesPerShape, 1, options.maxComponentCount);
    const int shapeCount = std::clamp(static_cast<int>(1 + spread / 0.7F), 1, maxShapeCount);
    const float maxSide = std::sqrt(1.F * options.cellCount);
    const float smallSize = std::exp2(computeQuantile(statistics.logSizes, 0.1F));
    const float side = std::clamp(smallSize / kMinCellSize, std::min(5.F, maxSide), maxSide);
    std::vector<Size> shapes;
    for (int s = 0; s < shapeCount; ++s) {
        const float aspectRatio = std::exp2(computeQuantile(statistics.logAspectRatios, (s + 0.5F) / shapeCount));
        const auto toCellCount = [](float length) {
            return std::clamp(static_cast<int>(std::lround(length)), 2, BackgroundCovariance::kMaxFilterSize);
        };
        const int shortSide = toCellCount(side / std::sqrt(std::max(aspectRatio, 1 / aspectRatio)));
        const Size shape = aspectRatio > 1 ? Size{toCellCount(shortSide * aspectRatio), shortSide}
                                           : Size{shortSide, toCellCount(shortSide / aspectRatio)};
        if (shapes.empty() || shape != shapes.back()) {
            shapes.push_back(shape);
        }
    }
    return shapes;
}

} // namespace

std::vector<ClassPlan> planClasses(const TrainingImages& images, int classCount, const DetectorOptions::Scan& options) {
    std::vector<BoxStatistics> classStatistics(classCount);
    for (const TrainingImage* image : images) {
        std::vector<bool> hasClass(classCount);
        for (const TrainingObject& object : image->objects) {
            BoxStatistics& statistics = classStatistics[object.classIndex];
            statistics.logAspectRatios.push_back(std::log2(object.box.aspect()));
            statistics.logSizes.push_back(std::log2(object.box.size()));
            statistics.logRelativeSizes.push_back(std::log2(object.box.size() / Box::fromSize(image->size).size()));
            statistics.cropCount += image->isCrop() ? 1 : 0;
            statistics.imageCount += hasClass[object.classIndex] ? 0 : 1;
            hasClass[object.classIndex] = true;
        }
    }
    std::vector<ClassPlan> plans(classCount);
    for (int c = 0; c < classCount; ++c) {
        const BoxStatistics& statistics = classStatistics[c];
        if (!statistics.logSizes.empty()) {
            plans[c] = {sizeOf(statistics.logSizes), statistics.imageCount, selectShapes(statistics, options),
                        selectSizeRange(statistics, classCount, options),
                        1.F * sizeOf(statistics.logSizes) / sizeOf(images)};
            // Crops give no upper bound on the object size in a full image.
            plans[c].sizeRange.absolute[1] =
                2 * statistics.cropCount > plans[c].boxCount ? HUGE_VALF : plans[c].sizeRange.absolute[1];
        }
    }
    return plans;
}

bool isCropDataset(const TrainingImages& images) {
    const auto hasObjects = [](const TrainingImage* image) { return !image->objects.empty(); };
    return 2 * std::ranges::count_if(images, &TrainingImage::isCrop) > std::ranges::count_if(images, hasObjects);
}

double computeMedianAspectRatio(const TrainingImages& images) {
    const auto getAspectRatio = [](const TrainingObject& object) -> float { return object.box.aspect(); };
    return computeQuantile(mapToVector(joinObjects(images), getAspectRatio), 0.5F);
}

WindowAlignment alignWindow(const Box& object, Size shape, Size imageSize) {
    const double aspectRatio = 1.0 * shape.width / shape.height;
    const auto extendInterval = [](double& low, double& high, double expectedLength, int limit) {
        const bool isTruncatedLow = low < 1.5;
        const bool isTruncatedHigh = high > limit - 1.5;
        const double extension = std::clamp(expectedLength - (high - low), 0.0, (high - low) / 2);
        low -= isTruncatedLow && !isTruncatedHigh ? extension : 0;
        high += isTruncatedHigh && !isTruncatedLow ? extension : 0;
    };
    Box box = object;
    extendInterval(box.x0, box.x1, object.height() * aspectRatio, imageSize.width);
    extendInterval(box.y0, box.y1, object.width() / aspectRatio, imageSize.height);
    const double aspectRoot = std::sqrt(aspectRatio);
    return {Box::fromCentre(box.centreX(), box.centreY(), box.size() * aspectRoot, box.size() / aspectRoot), box};
}

} // namespace partscope
