#pragma once

// The data that the views display: a fully or partly trained model and its training record.

#include "engine/core/progress.h"
#include "engine/eval/classification_results.h"
#include "engine/hierarchy/model.h"

namespace partscope {

/// Square patches of equal size: one row per node, one column per example.
struct PatchAtlas {
    int side = 0;
    Image image;
};

struct BicPoint {
    int wordCount = 0;
    double bic = 0;
};

/// Words are in descending order of member count.
struct CodebookRecord {
    static constexpr int kExampleCount = 12;

    std::vector<int> memberCounts;
    std::vector<Image> meanPatches;
    /// The members nearest to each word's centre; empty until k-means has finished.
    PatchAtlas examples;
    /// Empty unless the codebook size was selected by BIC.
    std::vector<BicPoint> bicCurve;
    /// The mean squared distance of the samples from their cluster centres, after each iteration.
    std::vector<float> distortions;
};

struct RelationRecord {
    std::array<int, 2> children{};
    /// The observed positions of the second child, in the frame of the first.
    std::vector<Vec2> offsets;
    GaussianMixture mixture;
    /// The component that became a compound; -1 while EM runs.
    int componentIndex = -1;
    /// The number of images in which that component occurs.
    int support = 0;
};

struct CompoundRecord {
    RelationRecord relation;
    /// The values tried for sx and for sy.
    std::vector<float> sizes;
    /// Eq. 6's sum of variances, or its ratio if patch.relative is on, with a row for each sy and a column for each sx.
    Matrix varianceMap;
    /// Pixel statistics at the selected size.
    Image meanPatch;
    Matrix pixelVariance;
    PatchAtlas examples;
};

struct ClassRecord {
    /// The number of images that the codebook was learned from.
    int imageCount = 0;
    std::shared_ptr<const CodebookRecord> codebook;
    /// Parallel to ClassGraph::compounds.
    std::vector<std::shared_ptr<const CompoundRecord>> compounds;
};

/// The evaluation of the model with `level` levels.
struct LevelResult {
    struct FeatureScore {
        Feature feature;
        int level = 1;
        /// Fisher scores.
        float trainingScore = 0;
        float heldOutScore = 0;
        bool isSelected = false;
    };

    int level = 1;
    /// If false, `predictions` are from cross-validation of the SVM on the training images. That estimate is
    /// optimistic, since the graphs were learned from those images.
    bool isHeldOut = true;
    ClassificationResults predictions;
    std::vector<FeatureScore> scores;
};

struct TrainingRecord {
    std::uint64_t seed = 0;
    int trainingImageCount = 0;
    /// Parallel to ClassifierModel::graphs.
    std::vector<ClassRecord> classes;
    std::vector<std::shared_ptr<const LevelResult>> results;
};

/// The current step of the trainer.
struct Activity {
    enum class Kind { None, Regions, Codebook, Relations, Patches, Results };

    Kind kind = Kind::None;
    int graphIndex = 0;
    /// For Kind::Regions: the last processed image.
    Image image;
    std::vector<AffineFrame> regions;
    /// For Kind::Relations: the pair whose mixture is being fitted.
    RelationRecord relation;
};

struct ClassifierSnapshot : Snapshot {
    ClassifierModel model;
    TrainingRecord record;
    Activity activity;

    const CompoundRecord& getCompoundRecord(NodeId id) const;
    /// The mean patch of a word, or the best-fitting instance of a compound. Similar tokens have dissimilar pixels, so
    /// for pretrained descriptors a word also shows an instance.
    Image renderNode(NodeId id) const;
    /// The importance of each node: its Fisher score if available, otherwise a negative value in order of frequency.
    std::vector<float> computeImportances(int graphIndex) const;
    /// The compound of highest importance, weighted towards higher levels, or else the word of highest importance.
    /// `graphIndex` = -1 searches all graphs. Requires a graph with words.
    NodeId findMostDiscriminativeNode(int graphIndex = -1) const;
};

} // namespace partscope
