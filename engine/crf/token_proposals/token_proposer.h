#pragma once

// The first stage of the cascade on pretrained descriptors, in place of the scanning filters.

#include "engine/crf/options.h"
#include "engine/crf/proposals/candidates.h"
#include "engine/crf/token_proposals/box_scorer.h"
#include "engine/features/pretrained/token_map.h"
#include "engine/features/pretrained/token_statistics.h"

namespace partscope {

/// The maps that a class derives from the tokens. Foreground is the probability that a token is inside a box. The
/// others are its relative position in that box, its distance from the centre, and the box's size; they separate
/// adjacent objects.
enum class PartMap { Foreground, Right, Bottom, FarFromCentreX, FarFromCentreY, Large };
inline constexpr int kPartMapCount = 6;

struct ClassProposer {
    /// One logistic regression on a token per PartMap. Empty if the class has no box.
    std::vector<LinearModel> partModels;
    /// The logit of a target that rises with the IoU, as a function of the blocks of TokenScan::computeChannels().
    LinearModel boxScorer;
    ShapeRange shapeRange;
    /// The mean number of objects of the class in a training image.
    float objectsPerImage = 0;
};

struct TokenProposer {
    /// The principal components of the tokens, which all classes share.
    Projection projection;
    std::vector<ClassProposer> classes;

    /// Three more channels derive from the foreground logit, and one is constant.
    int channelCount() const { return kPartMapCount + 4 + projection.axes.rows; }
};

/// The weight of `map` in each block of the box scorer of a class, with one row per row of blocks.
Matrix getBlockWeights(const TokenProposer& proposer, int classIndex, PartMap map);

/// Converts a box scorer's logit to the scale of a scanning filter's score.
inline float toFilterScore(float logit) {
    return 0.2F + logit / 4;
}

/// A TokenProposer on one image. Boxes are in tokens, unless an `imageSize` is given. Stores references to both.
class TokenScan {
public:
    TokenScan(const TokenProposer& proposer, const TokenMap& tokens) : proposer_(proposer), tokenMap_(tokens) {}

    /// One row per row of the grid.
    Matrix computeForegroundLogits(int classIndex) const;
    FeatureMap computeChannels(int classIndex) const;
    /// The distinct high-scoring boxes of all classes, in descending order of score.
    std::vector<Candidate> selectCandidates(Size imageSize, const DetectorOptions::Scan& options) const;
    /// Alternative boxes for the object at the pixel `point`, in descending order of their filter score.
    std::vector<Detection> findBoxesAtPoint(Vec2 point, Size imageSize) const;
    float computeFilterScore(int classIndex, const Box& box, Size imageSize) const;

private:
    /// What all classes derive from the tokens.
    struct SharedMaps {
        Matrix components;
        TokenSimilarity similarity;
    };

    /// Computed on first use.
    const SharedMaps& getSharedMaps() const;
    /// The distinct boxes of one class: all confident ones, and up to `quota` others.
    std::vector<ScoredBox> findClassBoxes(int classIndex, int quota) const;
    Detection toDetection(int classIndex, const ScoredBox& entry, Size imageSize) const {
        return {classIndex, toFilterScore(entry.logit),
                entry.box.rescaled(gridSize_, imageSize).intersected(imageSize)};
    }

    const TokenProposer& proposer_;
    const TokenMap& tokenMap_;
    Size gridSize_ = tokenMap_.gridSize;
    Matrix tokens_ = tokenMap_.decodePatchTokens();
    mutable std::optional<SharedMaps> sharedMaps_;
};

} // namespace partscope
