#include "engine/crf/proposals/filter_bank.h"

#include "engine/numeric/statistics.h"

#include <bit>

namespace partscope {
namespace {

/// A window whose IoU with an object exceeds this is not a negative.
constexpr double kMaxNegativeIou = 0.35;
constexpr float kJitterInCells = 0.6F;
/// Boxes are augmented until a filter has about this many positives.
constexpr int kAugmentedCountPerFilter = 600;

Fingerprint hashBox(const Box& box) {
    return computeFingerprint(std::bit_cast<std::uint64_t>(box.x0), std::bit_cast<std::uint64_t>(box.y0),
                              std::bit_cast<std::uint64_t>(box.x1), std::bit_cast<std::uint64_t>(box.y1));
}

Size countCells(const Image& image, const DetectorOptions& options) {
    return {image.width / options.scan.cellSize, image.height / options.scan.cellSize};
}

/// Fits PCA to the cells of `backgroundImages`. The mean background cell projects to zero.
Projection fitCellProjection(const DetectorOptions& options, const std::vector<Image>& backgroundImages) {
    std::vector<float> gains;
    for (const auto& [descriptor, values] : std::views::zip(getDetectorDescriptors(), options.descriptors)) {
        gains.insert(gains.end(), descriptor.isScanned ? descriptor.channelCount : 0,
                     values.enabled ? descriptor.filterWeight : 0);
    }
    const auto applyGains = [&](Matrix rows) {
        for (int r = 0; r < rows.rows; ++r) {
            std::ranges::transform(rows.row(r), gains, rows.row(r).begin(), std::multiplies());
        }
        return rows;
    };
    std::vector<FeatureMap> bands;
    for (const Image& image : backgroundImages) {
        const auto sampler = getScannedExtractor().createSampler(ImagePyramid(image));
        sampler->streamFeatureMap({countCells(image, options), options.scan.cellSize},
                                  [&](int, const FeatureMap& band) { bands.push_back(band); });
    }
    const Matrix samples = gatherChannels(bands, 0, sizeOf(gains));
    return {computeColumnMeans(samples), applyGains(fitPca(applyGains(samples), options.scan.depth, 0).axes)};
}

} // namespace

FilterBank::FilterBank(const DetectorOptions& options, std::uint64_t seed, const std::vector<Image>& backgroundImages)
    : options_(options), seed_(seed), cellProjection_(fitCellProjection(options, backgroundImages)),
      encoder_(getScannedExtractor(), options.scan.cellSize, cellProjection_),
      background_(mapToVector(backgroundImages, [&](const Image& image) {
          const QuantizedFeatureMap map = encoder_.encodeGrid(FeatureSource(image), countCells(image, options), {});
          return extractWindow(map, 0, 0, map.shape());
      })) {}

std::vector<int> FilterBank::updateComponents(std::vector<ClassPlan> plans, const Workers& workers) {
    // Above this image count, extracting every positive again would delay an update.
    constexpr int kMaxImagesToReplan = 24;
    plans_.resize(plans.size());
    plannedBoxCounts_.resize(plans.size());
    std::vector<int> resetClasses;
    std::vector<Size> newShapes;
    for (int c = 0; c < sizeOf(plans); ++c) {
        const bool isStale = plans[c].boxCount >= 3 * plannedBoxCounts_[c] &&
                             plans[c].imageCount <= kMaxImagesToReplan && plans[c].shapes != plans_[c].shapes;
        if (plans_[c].shapes.empty() || plans[c].shapes.empty() || isStale) {
            std::erase_if(learners_, [&](const FilterLearner& learner) { return learner.filter().classIndex == c; });
            plannedBoxCounts_[c] = plans[c].boxCount;
            resetClasses.push_back(c);
            std::ranges::copy_if(plans[c].shapes, std::back_inserter(newShapes), [&](Size shape) {
                return whiteners_.try_emplace({shape.width, shape.height}).second;
            });
        } else {
            plans[c].shapes = plans_[c].shapes;
        }
    }
    plans_ = std::move(plans);
    std::erase_if(resetClasses, [&](int c) { return plans_[c].shapes.empty(); });
    workers.forEach(sizeOf(newShapes), [&](int s) {
        whiteners_.at({newShapes[s].width, newShapes[s].height}) =
            std::make_shared<Whitener>(background_, newShapes[s], options_.scan.ridgePenalty);
    });
    for (const int c : resetClasses) {
        for (const Size shape : plans_[c].shapes) {
            learners_.emplace_back(c, shape, whiteners_.at({shape.width, shape.height}));
        }
    }
    for (FilterLearner& learner : learners_) {
        const ClassPlan& plan = plans_[learner.filter().classIndex];
        learner.setObjectStatistics(plan.sizeRange, plan.objectsPerImage);
    }
    return resetClasses;
}

/// The learner of the object's class whose shape best matches its box; -1 if the class has none.
int FilterBank::findLearnerIndex(const TrainingObject& object, Size imageSize) const {
    int bestIndex = -1;
    double bestScore = 0;
    for (int l = 0; l < sizeOf(learners_); ++l) {
        const Filter& filter = learners_[l].filter();
        const WindowAlignment placement = alignWindow(object.box, filter.weights.shape(), imageSize);
        const double score = computeIou(placement.window.intersected(imageSize), object.box) *
                             std::sqrt(computeIntersectionOverArea(placement.object, object.box));
        if (filter.classIndex == object.classIndex && score > bestScore) {
            bestIndex = l;
            bestScore = score;
        }
    }
    return bestIndex;
}

FilterBank::Samples FilterBank::extractLabelledSamples(const TrainingImage& image, const FeatureSource& source,
                                                       const std::vector<int>& classIndices) const {
    Samples samples(learners_.size());
    const auto extractSample = [&](int learnerIndex, const Window& window) {
        return learners_[learnerIndex].whitenWindow(
            encoder_.encodeWindow(source, window.toFrame(), learners_[learnerIndex].filter().weights.shape()));
    };
    for (const TrainingObject& object : image.objects) {
        if (!std::ranges::contains(classIndices, object.classIndex)) {
            continue;
        }
        const int l = findLearnerIndex(object, image.size);
        const Size shape = learners_[l].filter().weights.shape();
        const WindowAlignment placement = alignWindow(object.box, shape, image.size);
        const ClassPlan& plan = plans_[object.classIndex];
        const int capacity = kAugmentedCountPerFilter * sizeOf(plan.shapes) / plan.boxCount;
        const int copyCount = std::clamp(capacity, std::min(2, options_.samples.copyCount), options_.samples.copyCount);
        Random random(seed_, image.name, hashBox(object.box));
        // With fewer than 4 copies, skip the unjittered ones: their box regression target is zero.
        const int firstCopyIndex = copyCount < 4 && options_.samples.copyCount > 1 ? 2 : 0;
        for (int copyIndex = firstCopyIndex; copyIndex < firstCopyIndex + copyCount; ++copyIndex) {
            const Window window = augmentBox(placement.window, copyIndex, options_.samples.shouldMirror,
                                             kJitterInCells / std::sqrt(1.F * shape.width * shape.height), random);
            BoxDelta delta = computeBoxDelta(window.box, placement.object);
            delta[0] *= window.isMirrored ? -1 : 1;
            samples[l].push_back({image.version, computeFingerprint(random.nextBits()), true,
                                  std::min(1.F, 4.F / copyCount), extractSample(l, window), delta});
        }
    }
    for (const TrainingObject& object : image.rejectedProposals) {
        const int l = findLearnerIndex(object, image.size);
        if (l >= 0 && std::ranges::contains(classIndices, object.classIndex) &&
            image.computeMaxIou(object.classIndex, object.box) < kMaxNegativeIou) {
            const Box window = alignWindow(object.box, learners_[l].filter().weights.shape(), image.size).window;
            samples[l].push_back({image.version, hashBox(object.box), false, 4, extractSample(l, {window}), {}, true});
        }
    }
    return samples;
}

/// The highest-scoring window on each object (Felzenszwalb et al., 2010). A bounding box is set by an object's
/// extremities, so these windows align a variable class better than its annotated boxes do.
FilterBank::Samples FilterBank::extractLatentPositives(const TrainingImage& image, const Scan& scan) const {
    // With fewer boxes, the filter overfits, and its best window is the annotated box.
    constexpr int kMinBoxCount = 25;
    constexpr double kMinLatentIou = 0.65;
    constexpr float kWeight = 2;
    Samples samples(learners_.size());
    for (const TrainingObject& object : image.objects) {
        if (plans_[object.classIndex].boxCount < kMinBoxCount) {
            continue;
        }
        const auto match = std::ranges::find_if(scan.responses(), [&](const FilterResponse& response) {
            return filters_[response.filterIndex].classIndex == object.classIndex &&
                   computeIou(response.box.intersected(image.size), object.box) > kMinLatentIou;
        });
        if (match != scan.responses().end()) {
            const int l = learnerIndices_[match->filterIndex];
            const Box objectBox =
                alignWindow(object.box, filters_[match->filterIndex].weights.shape(), image.size).object;
            samples[l].push_back({image.version, computeFingerprint(image.name, hashBox(match->box)), true, kWeight,
                                  learners_[l].whitenWindow(scan.extractFeatures(*match)),
                                  computeBoxDelta(match->box, objectBox)});
        }
    }
    return samples;
}

FilterBank::MiningResult FilterBank::mineHardNegatives(const TrainingImage& image, const FeatureSource& source,
                                                       const Scan& scan, int maxPerFilter) const {
    MiningResult result{extractLatentPositives(image, scan), std::vector<int>(plans_.size())};
    std::vector<int> learnerNegativeCounts(learners_.size());
    for (const FilterResponse& response : scan.responses()) {
        const int l = learnerIndices_[response.filterIndex];
        const Detection falsePositive{filters_[response.filterIndex].classIndex, response.score,
                                      response.box.intersected(image.size)};
        if (response.score < -1.02F || learnerNegativeCounts[l] == maxPerFilter ||
            image.computeMaxIou(falsePositive.label, falsePositive.box) > kMaxNegativeIou ||
            image.overlapsIgnoredRegion(falsePositive.box)) {
            continue;
        }
        ++learnerNegativeCounts[l];
        result.samples[l].push_back({image.version, hashBox(response.box), false, 1,
                                     learners_[l].whitenWindow(scan.extractFeatures(response))});
        if (++result.negativeCounts[falsePositive.label] <= maxPerFilter / 20) {
            const Size shape = filters_[response.filterIndex].weights.shape();
            result.hardestNegatives.push_back(
                {image.name, falsePositive,
                 source.pyramid().warpRegion(response.box.toFrame(), {7 * shape.width, 7 * shape.height})});
        }
    }
    return result;
}

void FilterBank::addSamples(Samples samples) {
    for (int l = 0; l < sizeOf(samples); ++l) {
        learners_[l].addSamples(std::move(samples[l]));
    }
}

void FilterBank::removeImageSamples(Fingerprint imageVersion) {
    for (FilterLearner& learner : learners_) {
        learner.removeImageSamples(imageVersion);
    }
}

void FilterBank::refitFilters(const Workers& workers, std::span<const TrainingImage* const> heldOutImages) {
    const std::set heldOutVersions(std::from_range, heldOutImages | std::views::transform(&TrainingImage::version));
    workers.forEach(sizeOf(learners_), [&](int l) { learners_[l].refitFilter(options_.scan.cost, heldOutVersions); });
    learnerIndices_ = filterIndices(sizeOf(learners_), [&](int l) { return learners_[l].positiveCount() > 0; });
    filters_ = mapToVector(learnerIndices_, [&](int l) { return learners_[l].filter(); });
}

double FilterBank::getObjective(int classIndex) const {
    return sumOf(learners_, 0.0, [&](const FilterLearner& learner) {
        return learner.filter().classIndex == classIndex ? learner.objective() : 0;
    });
}

} // namespace partscope
