#include "engine/crf/token_proposals/box_scorer.h"

#include "engine/crf/proposals/box_mean.h"
#include "engine/numeric/statistics.h"

#include <numeric>

namespace partscope {
namespace {

constexpr int kEdgeCount = kBoxBlockSide + 1;
constexpr int kInnerSide = kBoxBlockSide - 2;

/// Linear interpolation between the grid lines `index` and `index + 1`.
struct EdgePosition {
    int index = 0;
    float fraction = 0;
};

/// One side of a box, on an axis of `length` tokens.
struct BoxInterval {
    BoxInterval(float intervalStart, float intervalSize, int length)
        : start(intervalStart), size(intervalSize), logSize(std::log(size / 8)) {
        for (int e = 0; e < kEdgeCount; ++e) {
            const float position = std::clamp(start + size * (e - 1) / kInnerSide, 0.F, 1.F * length);
            edges[e].index = std::min(static_cast<int>(position), length - 1);
            edges[e].fraction = position - edges[e].index;
        }
    }

    float start;
    float size;
    float logSize;
    std::array<EdgePosition, kEdgeCount> edges;
};

std::array<float, kShapeFeatureCount> describeShape(const BoxInterval& x, const BoxInterval& y) {
    return {x.logSize, y.logSize, x.logSize * x.logSize, y.logSize * y.logSize, x.logSize * y.logSize};
}

/// In descending order of size.
std::vector<BoxInterval> listIntervals(int length, float minSize, float maxSize, std::optional<float> point) {
    constexpr float kSizeRatio = 1.15F;
    std::vector<BoxInterval> intervals;
    float size = std::min(maxSize, 1.F * length);
    do {
        const auto stepCount = static_cast<int>(std::ceil((length - size) / std::max(0.5F, size / 8)));
        for (int step = 0; step <= stepCount; ++step) {
            const float start = (length - size) * step / std::max(1, stepCount);
            if (!point || (*point >= start && *point <= start + size)) {
                intervals.emplace_back(start, size, length);
            }
        }
        size /= kSizeRatio;
    } while (size >= minSize);
    return intervals;
}

/// A block's sum is a difference of the integral at its four corners. Returns the resulting weights of each corner.
Matrix computeCornerWeights(const LinearModel& scorer, int channelCount) {
    Matrix weights(kEdgeCount * kEdgeCount, channelCount);
    for (int block = 0; block < kBoxBlockSide * kBoxBlockSide; ++block) {
        const auto [y, x] = std::div(block, kBoxBlockSide);
        for (int corner = 0; corner < 4; ++corner) {
            addScaled(weights.row((y + corner / 2) * kEdgeCount + x + corner % 2), corner % 3 == 0 ? 1 : -1,
                      std::span(scorer.weights).subspan(block * channelCount, channelCount));
        }
    }
    return weights;
}

/// Adds to `sum` the rows of `lines` at the edges of `interval`, from `firstColumn`. Row `kEdgeCount * line + edge` is
/// the integral up to a grid line under the weights of an edge.
void poolInterval(std::span<float> sum, const BoxInterval& interval, const Matrix& lines, int firstColumn) {
    for (const auto [e, edge] : std::views::enumerate(interval.edges)) {
        const int row = kEdgeCount * edge.index + static_cast<int>(e);
        addScaled(sum, (1 - edge.fraction) * kInnerSide / interval.size, lines.row(row).subspan(firstColumn));
        addScaled(sum, edge.fraction * kInnerSide / interval.size, lines.row(row + kEdgeCount).subspan(firstColumn));
    }
}

/// The `lines` of poolInterval() for the horizontal axis, with one column per vertical interval.
Matrix poolVertically(const FeatureMap& channels, const LinearModel& scorer,
                      const std::vector<BoxInterval>& intervals) {
    const Matrix responses =
        multiplyWithOffsets(channels.asMatrix(), QuantizedMatrix(computeCornerWeights(scorer, channels.depth)), {});
    const IntegralMap integral({channels.shape(), responses});
    const FeatureMap& sums = integral.sums();
    Matrix lines(sums.rows * kEdgeCount, sums.columns * kEdgeCount);
    for (int row = 0; row < lines.rows; ++row) {
        for (int x = 0; x < sums.columns; ++x) {
            std::copy_n(sums.at(x, row / kEdgeCount) + row % kEdgeCount * kEdgeCount, kEdgeCount,
                        &lines(row, x * kEdgeCount));
        }
    }
    Matrix pooled(sizeOf(intervals), lines.columns);
    for (int i = 0; i < pooled.rows; ++i) {
        poolInterval(pooled.row(i), intervals[i], lines, 0);
    }
    return pooled.transposed();
}

/// The terms of the logit that depend only on the shape, for the consecutive vertical intervals from `firstIndex` whose
/// aspect ratio is plausible.
struct ShapeLogits {
    ShapeLogits(const BoxInterval& x, const std::vector<BoxInterval>& ys, const LinearModel& scorer,
                const ShapeRange& range) {
        for (const auto& [index, y] : std::views::enumerate(ys)) {
            const float deviation = std::abs(x.logSize - y.logSize - range.meanLogAspect);
            const float excess = std::max(0.F, deviation / range.logAspectRadius - 1);
            if (excess < 1.5F && deviation < 2) {
                firstIndex = values.empty() ? static_cast<int>(index) : firstIndex;
                const auto shape = describeShape(x, y);
                values.push_back(std::inner_product(shape.begin(), shape.end(),
                                                    scorer.weights.end() - kShapeFeatureCount,
                                                    scorer.bias - excess * excess / 2));
            }
        }
    }

    int firstIndex = 0;
    std::vector<float> values;
};

/// Appends the boxes above `minLogit` that exceed their four neighbours of the same shape. `logits` has one row per
/// element of `xs`, which have one size, and one column per element of `ys`.
void appendPeaks(std::vector<ScoredBox>& boxes, const Matrix& logits, std::span<const BoxInterval> xs,
                 std::span<const BoxInterval> ys, float minLogit) {
    for (int r = 0; r < logits.rows; ++r) {
        for (int c = 0; c < logits.columns; ++c) {
            const float logit = logits(r, c);
            const auto isHigher = [&](int row, int column) {
                return row >= 0 && row < logits.rows && column >= 0 && column < logits.columns &&
                       ys[column].size == ys[c].size && logits(row, column) > logit;
            };
            if (logit > minLogit && !isHigher(r, c - 1) && !isHigher(r, c + 1) && !isHigher(r - 1, c) &&
                !isHigher(r + 1, c)) {
                boxes.push_back(
                    {{xs[r].start, ys[c].start, xs[r].start + xs[r].size, ys[c].start + ys[c].size}, logit});
            }
        }
    }
}

} // namespace

ShapeRange ShapeRange::fromBoxes(const std::vector<Box>& boxes) {
    constexpr float kMinSide = 0.8F;
    const float count = sizeOf(boxes);
    const float sizeMargin = 1.3F + 3 / std::sqrt(count);
    Moments logAspects;
    for (const Box& box : boxes) {
        logAspects.add(std::log(box.aspect()));
    }
    ShapeRange range{.meanLogAspect = static_cast<float>(logAspects.mean()),
                     .logAspectRadius =
                         static_cast<float>(1.5 * logAspects.standardDeviation() + 0.6 / std::pow(count, 0.25))};
    for (const int axis : {0, 1}) {
        const auto [minimum, maximum] = std::ranges::minmax(mapToVector(boxes, axis == 0 ? &Box::width : &Box::height));
        range.minSides[axis] = std::max(kMinSide, static_cast<float>(minimum) / sizeMargin);
        range.maxSides[axis] = std::max(range.minSides[axis], static_cast<float>(maximum) * sizeMargin);
    }
    return range;
}

IntegralMap::IntegralMap(const FeatureMap& map) : sums_({map.columns + 1, map.rows + 1}, map.depth) {
    for (int y = 0; y < map.rows; ++y) {
        for (int x = 0; x < map.columns; ++x) {
            std::transform(map.at(x, y), map.at(x + 1, y), sums_.at(x, y + 1), sums_.at(x + 1, y + 1), std::plus());
        }
        std::transform(sums_.at(0, y), sums_.at(0, y + 1), sums_.at(0, y + 1), sums_.at(0, y + 1), std::plus());
    }
}

std::vector<float> IntegralMap::describeBox(const Box& box) const {
    const BoxInterval x(box.x0, box.width(), sums_.columns - 1);
    const BoxInterval y(box.y0, box.height(), sums_.rows - 1);
    const float inverseArea = kInnerSide * kInnerSide / (x.size * y.size);
    const int depth = sums_.depth;
    std::vector<float> corners(kEdgeCount * kEdgeCount * depth);
    for (int corner = 0; corner < kEdgeCount * kEdgeCount; ++corner) {
        const EdgePosition column = x.edges[corner % kEdgeCount];
        const EdgePosition row = y.edges[corner / kEdgeCount];
        for (int tap = 0; tap < 4; ++tap) {
            const float weight =
                (tap % 2 == 0 ? 1 - column.fraction : column.fraction) * (tap < 2 ? 1 - row.fraction : row.fraction);
            addScaled(std::span(corners).subspan(corner * depth, depth), inverseArea * weight,
                      std::span(sums_.at(column.index + tap % 2, row.index + tap / 2), depth));
        }
    }
    std::vector<float> features(computeBoxFeatureCount(depth));
    for (int row = 0; row < kBoxBlockSide; ++row) {
        for (int corner = 0; corner < 4; ++corner) {
            addScaled(std::span(features).subspan(row * kBoxBlockSide * depth, kBoxBlockSide * depth),
                      corner % 3 == 0 ? 1 : -1,
                      std::span(corners).subspan(((row + corner / 2) * kEdgeCount + corner % 2) * depth));
        }
    }
    std::ranges::copy(describeShape(x, y), features.end() - kShapeFeatureCount);
    return features;
}

std::vector<ScoredBox> scanBoxes(const FeatureMap& channels, const LinearModel& scorer, const ShapeRange& range,
                                 float minLogit, std::optional<Vec2> point) {
    const auto xs = listIntervals(channels.columns, range.minSides[0], range.maxSides[0],
                                  point ? std::optional(point->x) : std::nullopt);
    const auto ys = listIntervals(channels.rows, range.minSides[1], range.maxSides[1],
                                  point ? std::optional(point->y) : std::nullopt);
    const Matrix lines = poolVertically(channels, scorer, ys);
    std::vector<ScoredBox> boxes;
    for (const auto group :
         xs | std::views::chunk_by([](const BoxInterval& a, const BoxInterval& b) { return a.size == b.size; })) {
        const ShapeLogits shapeLogits(group.front(), ys, scorer, range);
        const auto rows = std::span(ys).subspan(shapeLogits.firstIndex, shapeLogits.values.size());
        Matrix logits;
        for (const BoxInterval& x : group) {
            logits.appendRow(shapeLogits.values);
            poolInterval(logits.row(logits.rows - 1), x, lines, shapeLogits.firstIndex);
        }
        appendPeaks(boxes, logits, group, rows, minLogit);
    }
    std::ranges::stable_sort(boxes, std::greater(), &ScoredBox::logit);
    return boxes;
}

std::vector<ScoredBox> suppressBoxes(std::vector<ScoredBox> boxes, double maxIou, int maxCount, float confidentLogit,
                                     bool shouldVote) {
    constexpr double kMinVoteIou = 0.6;

    std::vector<ScoredBox> result;
    while (!boxes.empty() && (boxes.front().logit > confidentLogit || maxCount-- > 0)) {
        const ScoredBox best = boxes.front();
        BoxMean mean;
        std::erase_if(boxes, [&](const ScoredBox& other) {
            const double iou = computeIou(best.box, other.box);
            if (iou > kMinVoteIou) {
                mean.addBox(other.box, std::exp(kBoxVoteInverseTemperature * (other.logit - best.logit)));
            }
            return iou >= maxIou;
        });
        result.push_back({shouldVote ? mean.getBox() : best.box, best.logit});
    }
    return result;
}

} // namespace partscope
