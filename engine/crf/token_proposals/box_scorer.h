#pragma once

// A linear model of a box on a map with one cell per token. Its pooling is separable, so all boxes can be scored at
// once.

#include "engine/features/feature_map.h"
#include "engine/numeric/logistic_regression.h"

#include <array>
#include <optional>

namespace partscope {

/// The box shapes to search for, in tokens.
struct ShapeRange {
    /// For the width, then the height.
    std::array<float, 2> minSides{};
    std::array<float, 2> maxSides{};
    /// Boxes whose ln(width / height) is further than the radius from the mean are penalised.
    float meanLogAspect = 0;
    float logAspectRadius = 1;

    /// `boxes` must not be empty.
    static ShapeRange fromBoxes(const std::vector<Box>& boxes);
};

struct ScoredBox {
    Box box;
    float logit = 0;
};

/// The sum of a FeatureMap over any rectangle from the origin.
class IntegralMap {
public:
    explicit IntegralMap(const FeatureMap& map);

    /// The features of `box`: the mean of each channel in each block, in row-major order, then kShapeFeatureCount
    /// functions of its size. The map is zero outside its grid.
    std::vector<float> describeBox(const Box& box) const;
    const FeatureMap& sums() const { return sums_; }

private:
    FeatureMap sums_;
};

/// A box has 4 x 4 blocks, and one ring of blocks around it.
inline constexpr int kBoxBlockSide = 6;
inline constexpr int kShapeFeatureCount = 5;

inline int computeBoxFeatureCount(int channelCount) {
    return kBoxBlockSide * kBoxBlockSide * channelCount + kShapeFeatureCount;
}

/// Applies `scorer`, a model of describeBox(), to the boxes of every position and shape in `range`, or only to those
/// around `point`. Returns the local maxima above `minLogit`, in descending order.
std::vector<ScoredBox> scanBoxes(const FeatureMap& channels, const LinearModel& scorer, const ShapeRange& range,
                                 float minLogit, std::optional<Vec2> point = {});

inline constexpr double kBoxVoteInverseTemperature = 2;

/// Greedy non-maximum suppression of the sorted `boxes`, which stops after `maxCount` boxes below `confidentLogit`.
/// With `shouldVote`, each box becomes the score-weighted mean of those that it suppresses and closely overlaps.
std::vector<ScoredBox> suppressBoxes(std::vector<ScoredBox> boxes, double maxIou, int maxCount, float confidentLogit,
                                     bool shouldVote);

} // namespace partscope
