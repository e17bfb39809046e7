#include "engine/crf/feature_space_fitting.h"

#include "engine/crf/proposals/filter_plan.h"
#include "engine/numeric/statistics.h"

#include <numbers>

namespace partscope {
namespace {

/// Reduces the geometry weight if object sizes vary widely, so that size does not dominate the window distance.
float computeGeometryScale(const TrainingImages& images) {
    constexpr double kReferenceDeviation = 0.3;
    Moments logSizes;
    for (const TrainingImage* image : images) {
        for (const TrainingObject& object : image->objects) {
            logSizes.add(std::log(object.box.size()));
        }
    }
    return static_cast<float>(kReferenceDeviation / std::max(kReferenceDeviation, logSizes.standardDeviation()));
}

/// Objects that vary in size need a scan of many levels, beside which a finer resampling of each window costs little.
int selectCellSize(const TrainingImages& images, int classCount, const DetectorOptions::Blocks& options) {
    constexpr double kMinLogSizeDeviation = 0.4;
    std::vector<Moments> logSizes(classCount);
    for (const TrainingObject& object : joinObjects(images)) {
        logSizes[object.classIndex].add(std::log(object.box.size()));
    }
    const auto computeMean = [&](auto statistic) {
        return sumOf(logSizes, 0.0,
                     [&](const Moments& moments) { return moments.count * std::invoke(statistic, moments); }) /
               sumOf(logSizes, 0.0, &Moments::count);
    };
    const bool isLarge = std::exp(computeMean(&Moments::mean)) > options.maxCellSize * std::sqrt(options.cellCount);
    return std::max(options.cellSize, isLarge && computeMean(&Moments::standardDeviation) > kMinLogSizeDeviation
                                          ? options.maxCellSize
                                          : 0);
}

/// Up to 8 images, or 200 for a crop dataset. Full images are preferred, since crops contain no background.
TrainingImages selectBackgroundSources(TrainingImages images) {
    std::ranges::stable_partition(images, std::not_fn(&TrainingImage::isCrop));
    return {std::from_range, images | std::views::take(isCropDataset(images) ? 200 : 8)};
}

} // namespace

std::vector<Image> sampleBackgroundImages(TrainingSet& trainingSet, const DetectorOptions& options) {
    constexpr double kMaxGridSize = 48;
    const auto sizes =
        mapToVector(joinObjects(trainingSet.images()), [](const auto& object) -> float { return object.box.size(); });
    const int cellSize = options.scan.cellSize;
    std::vector<Image> backgroundImages;
    Random random("scenes");
    for (const TrainingImage* image : selectBackgroundSources(trainingSet.images())) {
        const auto source = trainingSet.getSource(image->path);
        for (const float probability : {0.15F, 0.6F}) {
            const double sourceStep = computeQuantile(sizes, probability) / std::sqrt(options.scan.cellCount);
            const auto toCellCount = [&](int length) {
                return static_cast<int>(std::clamp(length / sourceStep, 2.0, kMaxGridSize));
            };
            const Size grid{toCellCount(image->size.width), toCellCount(image->size.height)};
            const Box region = Box{0, 0, grid.width * sourceStep, grid.height * sourceStep}.intersected(image->size);
            const double left = random.sampleUniform() * (image->size.width - region.width());
            const double top = random.sampleUniform() * (image->size.height - region.height());
            backgroundImages.push_back(source->pyramid().warpRegion(region.translated(left, top).toFrame(),
                                                                    {grid.width * cellSize, grid.height * cellSize}));
        }
    }
    return backgroundImages;
}

WindowFeatureSpace fitWindowFeatureSpace(TrainingSet& trainingSet, const DetectorOptions& options, std::uint64_t seed,
                                         std::shared_ptr<const FeatureExtractor> pretrainedExtractor) {
    constexpr int kExampleCount = 160;
    const bool usesCrops = isCropDataset(trainingSet.images());
    WindowFeatureSpace space{
        BlockLayout::selectGridSize(computeMedianAspectRatio(trainingSet.images()), options.blocks.cellCount),
        selectCellSize(trainingSet.images(), sizeOf(trainingSet.classes()), options.blocks),
        usesCrops ? 0 : options.blocks.contextFraction};
    space.pretrainedExtractor = std::move(pretrainedExtractor);
    if (!usesCrops) {
        space.hasSurround = options.blocks.hasSurround && options.crf.hasLocalNodes;
        const float aspectWeight = options.svms.geometryWeight / std::numbers::sqrt2_v<float>;
        const float sizeWeight = aspectWeight * computeGeometryScale(trainingSet.images());
        space.geometryWeights = {{{aspectWeight, -aspectWeight, 0}, {sizeWeight, sizeWeight, 0}}};
    }
    TrainingImages images = trainingSet.images();
    std::ranges::stable_partition(images, [](const TrainingImage* image) { return !image->objects.empty(); });
    truncate(images, usesCrops ? kExampleCount : 24);
    const std::vector<Box> boxes = mapToVector(joinObjects(images), &TrainingObject::box);

    // Half of the examples are objects, and half are object-sized windows at random positions.
    Random random(seed, "examples");
    std::vector<std::shared_ptr<const FeatureSource>> sources;
    std::vector<WindowFeatureSpace::Example> examples;
    std::size_t byteCount = 0;
    while (sizeOf(sources) < sizeOf(images) && byteCount < (std::size_t{300} << 20U)) {
        byteCount += sources.emplace_back(trainingSet.getSource(images[sources.size()]->path))->byteCount();
    }
    for (int e = 0; e < kExampleCount; ++e) {
        const TrainingImage& image = *images[e % sources.size()];
        Box box = boxes[random.sampleIndex(sizeOf(boxes))];
        if (random.sampleBernoulli(0.5F) && !image.objects.empty()) {
            box = image.objects[random.sampleIndex(sizeOf(image.objects))].box;
        } else if (!usesCrops) {
            const double x = random.sampleUniform() * image.size.width;
            box = Box::fromCentre(x, random.sampleUniform() * image.size.height, box.width(), box.height())
                      .intersected(image.size);
        }
        examples.push_back({sources[e % sources.size()].get(), augmentBox(box, e, true, 0.1F, random)});
    }
    space.fitProjections(examples, options);
    return space;
}

Image computeMeanPositive(TrainingSet& trainingSet, int classIndex, const WindowFeatureSpace& space) {
    constexpr int kMaxImageCount = 12;
    constexpr double kSide = 96;
    std::vector<std::pair<const TrainingImage*, Box>> objects;
    std::vector<float> aspectRoots;
    int imageCount = 0;
    for (const TrainingImage* image : trainingSet.images()) {
        const int previousCount = sizeOf(objects);
        for (const TrainingObject& object : image->objects) {
            if (object.classIndex == classIndex && imageCount < kMaxImageCount && sizeOf(objects) < previousCount + 5) {
                objects.emplace_back(image, object.box);
                aspectRoots.push_back(static_cast<float>(std::sqrt(object.box.aspect())));
            }
        }
        imageCount += sizeOf(objects) > previousCount ? 1 : 0;
    }
    if (objects.empty()) {
        return {};
    }
    const float aspectRoot = computeQuantile(aspectRoots, 0.5F);
    Image mean(static_cast<int>(kSide * aspectRoot), static_cast<int>(kSide / aspectRoot));
    std::vector<Colour> sums(mean.pixels.size());
    for (const auto& [image, box] : objects) {
        const auto source = trainingSet.getSource(image->path);
        const Image window = source->pyramid().warpRegion(space.getContextFrame({box}), {mean.width, mean.height});
        std::ranges::transform(sums, window.pixels, sums.begin(), [&](Colour sum, std::uint32_t pixel) {
            return sum + (1.F / sizeOf(objects)) * Colour::unpack(pixel);
        });
    }
    std::ranges::transform(sums, mean.pixels.begin(), &Colour::pack);
    return mean;
}

} // namespace partscope
