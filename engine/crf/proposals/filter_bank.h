#pragma once

#include "engine/crf/proposals/candidates.h"
#include "engine/crf/proposals/filter_learner.h"
#include "engine/crf/proposals/filter_plan.h"
#include "engine/crf/snapshot.h"

namespace partscope {

/// The filters of all classes during training. The const methods process one image and may run concurrently.
class FilterBank {
public:
    /// One list per learner.
    using Samples = std::vector<std::vector<FilterSample>>;

    struct MiningResult {
        Samples samples;
        /// The hard negative count per class, and thumbnails of the highest-scoring ones.
        std::vector<int> negativeCounts;
        std::vector<HardNegative> hardestNegatives;
    };

    /// Estimates the PCA and the covariance from `backgroundImages`, scaled so that objects are about filter size.
    FilterBank(const DetectorOptions& options, std::uint64_t seed, const std::vector<Image>& backgroundImages);

    /// Creates filters for new classes, and recreates those whose planned shapes are stale. Returns the indices of
    /// these classes, whose positives must all be extracted again.
    std::vector<int> updateComponents(std::vector<ClassPlan> plans, const Workers& workers);
    const std::vector<ClassPlan>& plans() const { return plans_; }

    /// Augmented positives and rejected proposals of the classes in `classIndices`.
    Samples extractLabelledSamples(const TrainingImage& image, const FeatureSource& source,
                                   const std::vector<int>& classIndices) const;
    /// Scans with the current filters. The result is valid until the next refitFilters(), and refers to `source`.
    Scan scanImage(const FeatureSource& source) const {
        return {source, encoder_, filters_, options_.scan.levelsPerOctave};
    }
    /// Returns the false positives and latent positives of `scan`. `image` must be fully labelled.
    MiningResult mineHardNegatives(const TrainingImage& image, const FeatureSource& source, const Scan& scan,
                                   int maxPerFilter) const;
    std::vector<Candidate> findCandidates(const Scan& scan, Size imageSize) const {
        return selectCandidates(scan, filters_, sizeOf(plans_), imageSize, options_);
    }

    void addSamples(Samples samples);
    void removeImageSamples(Fingerprint imageVersion);
    /// The filters omit the samples of `heldOutImages`, so that their scores on those images are unbiased.
    void refitFilters(const Workers& workers, std::span<const TrainingImage* const> heldOutImages = {});

    const Projection& cellProjection() const { return cellProjection_; }
    /// The filters with at least one positive sample.
    const std::vector<Filter>& filters() const { return filters_; }
    double getObjective(int classIndex) const;

private:
    int findLearnerIndex(const TrainingObject& object, Size imageSize) const;
    Samples extractLatentPositives(const TrainingImage& image, const Scan& scan) const;

    DetectorOptions options_;
    std::uint64_t seed_;
    Projection cellProjection_;
    FeatureEncoder encoder_;
    BackgroundCovariance background_;
    std::map<std::pair<int, int>, std::shared_ptr<const Whitener>> whiteners_;
    std::vector<ClassPlan> plans_;
    /// Per class, the box count when its shapes were selected.
    std::vector<int> plannedBoxCounts_;
    std::vector<FilterLearner> learners_;
    std::vector<Filter> filters_;
    std::vector<int> learnerIndices_;
};

} // namespace partscope
