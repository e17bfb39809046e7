#include "engine/hierarchy/adaptive_patch.h"

#include "engine/features/handcrafted/patch.h"
#include "engine/hierarchy/image_evidence.h"
#include "engine/numeric/statistics.h"

namespace partscope {
namespace {

/// The patch of `size` at `frame` without distortion, in a square whose remainder is dimmed.
Image renderExample(const ImagePyramid& pyramid, const AffineFrame& frame, Vec2 size, int side) {
    const Vec2 fraction = (1 / std::max(size.x, size.y)) * size;
    Image image =
        pyramid.warpRegion({frame.centre, frame.pose * Mat2::diagonal(1 / fraction.x, 1 / fraction.y)}, {side, side});
    const auto isOutside = [side](int index, float limit) { return std::abs(2 * index + 1 - side) > limit * side; };
    for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
            if (isOutside(x, fraction.x) || isOutside(y, fraction.y)) {
                image.at(x, y) = (0.6F * Colour::unpack(image.at(x, y))).pack();
            }
        }
    }
    return image;
}

/// Renders the mean, the variance and up to 8 examples in RGB, regardless of the descriptor kind.
void renderPatchImages(AdaptivePatch& patch, const std::vector<PatchInstance>& instances, PatchAxis axis) {
    constexpr int kSide = Patch::kMaxSide;
    constexpr int kExampleSide = 40;
    constexpr int kPixelCount = kSide * kSide;
    const int exampleCount = std::min(sizeOf(instances), 8);
    CompoundRecord& record = patch.record;
    record.examples = {kExampleSide, Image(exampleCount * kExampleSide, kExampleSide)};
    Matrix pixels(sizeOf(instances), 3 * kPixelCount);
    for (int s = 0; s < sizeOf(instances); ++s) {
        const ImagePyramid& pyramid = instances[s].source->pyramid();
        const AffineFrame frame = computePatchFrame(pyramid, instances[s].frame, patch.size, axis);
        const Patch instancePatch(pyramid, frame, kSide);
        std::copy_n(instancePatch.red.begin(), kPixelCount, &pixels(s, 0));
        std::copy_n(instancePatch.green.begin(), kPixelCount, &pixels(s, kPixelCount));
        std::copy_n(instancePatch.blue.begin(), kPixelCount, &pixels(s, 2 * kPixelCount));
        if (s < exampleCount) {
            record.examples.image.paste(renderExample(pyramid, frame, patch.size, kExampleSide), s * kExampleSide, 0);
        }
    }
    const std::vector<float> mean = computeTrimmedMean(pixels, kTrimFraction);
    const std::vector<float> variance = computeVariance(pixels, mean);
    record.meanPatch = Image(kSide, kSide);
    record.pixelVariance = Matrix(kSide, kSide);
    for (int i = 0; i < kPixelCount; ++i) {
        record.meanPatch.pixels[i] = Colour{mean[i], mean[kPixelCount + i], mean[2 * kPixelCount + i]}.pack();
        record.pixelVariance.values[i] = (variance[i] + variance[kPixelCount + i] + variance[2 * kPixelCount + i]) / 3;
    }
}

/// Row `sizeIndex` of each instance's descriptors.
Matrix gatherSize(const std::vector<Matrix>& descriptorsByInstance, int sizeIndex) {
    Matrix rows;
    for (const Matrix& descriptors : descriptorsByInstance) {
        rows.appendRow(descriptors.row(sizeIndex));
    }
    return rows;
}

/// Eq. 5, and the sum of eq. 6.
float computeTotalVariance(const Matrix& rows) {
    return std::ranges::fold_left(computeVariance(rows, computeTrimmedMean(rows, kTrimFraction)), 0.F, std::plus());
}

} // namespace

PatchSizeSearch::PatchSizeSearch(const std::vector<PatchInstance>& levelInstances, const AppearanceSpace& space,
                                 const ClassifierOptions::AdaptivePatch& options, const Workers& workers)
    : space_(space), options_(options), baselineVariances_(1UZ * options.stepCount * options.stepCount, 1) {
    sides_ = mapIndices(options.stepCount, [&](int step) {
        const float fraction = static_cast<float>(step) / std::max(1, options.stepCount - 1);
        return options.minSize * std::pow(options.maxSize / options.minSize, fraction);
    });
    if (!options.isRelative || levelInstances.empty()) {
        return;
    }
    constexpr int kSampleCount = 48;
    const std::vector<Matrix> descriptors = workers.map(kSampleCount, [&](int sampleIndex) {
        Random random("unaligned patch", sampleIndex);
        const auto [source, frame] = levelInstances[random.sampleIndex(sizeOf(levelInstances))];
        return describeSizes({source, {frame.centre, frame.pose * Mat2::rotation(random.sampleUniform(0, 2 * kPi))}});
    });
    // The epsilon prevents division by zero for uniform images.
    baselineVariances_ = workers.map(sizeOf(baselineVariances_),
                                     [&](int i) { return computeTotalVariance(gatherSize(descriptors, i)) + 1e-6F; });
}

Matrix PatchSizeSearch::describeSizes(const PatchInstance& instance) const {
    const auto computeFrame = [&](int sizeIndex) {
        return computePatchFrame(instance.source->pyramid(), instance.frame, getSize(sizeIndex), options_.axis);
    };
    return space_.computeDescriptors(*instance.source, mapIndices(sizeOf(baselineVariances_), computeFrame));
}

int PatchSizeSearch::selectSize(const std::vector<float>& variances) const {
    // Every patch inside a part is about equally consistent, and the largest of them is the part's extent.
    const float maxVariance = std::ranges::min(variances) + (options_.isRelative ? kRelativeVarianceTolerance : 0);
    const auto rankSize = [&](int i) {
        return std::tuple(variances[i] <= maxVariance, i % sizeOf(sides_) + i / sizeOf(sides_), -variances[i]);
    };
    return std::ranges::max(std::views::iota(0, sizeOf(variances)), {}, rankSize);
}

AdaptivePatch PatchSizeSearch::fitAdaptivePatch(const std::vector<PatchInstance>& instances) const {
    const auto descriptors = mapToVector(instances, [&](const auto& instance) { return describeSizes(instance); });
    AdaptivePatch result{.record = {.sizes = sides_, .varianceMap = Matrix(sizeOf(sides_), sizeOf(sides_))}};
    std::vector<float>& variances = result.record.varianceMap.values;
    for (int i = 0; i < sizeOf(variances); ++i) {
        variances[i] = computeTotalVariance(gatherSize(descriptors, i)) / baselineVariances_[i];
    }
    // One instance has no variance at any size, so it takes the central one.
    const int bestIndex = sizeOf(instances) > 1 ? selectSize(variances) : sizeOf(sides_) / 2 * (sizeOf(sides_) + 1);
    result.size = getSize(bestIndex);
    result.descriptors = gatherSize(descriptors, bestIndex);
    result.mean = computeTrimmedMean(result.descriptors, kTrimFraction);
    result.variance = computeVariance(result.descriptors, result.mean);
    renderPatchImages(result, instances, options_.axis);
    return result;
}

} // namespace partscope
