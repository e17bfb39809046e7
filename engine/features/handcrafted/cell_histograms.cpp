#include "engine/features/handcrafted/cell_features.h"

#include "engine/core/aligned.h"

#include <array>
#include <cmath>
#include <numbers>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/features/handcrafted/cell_histograms.cpp"
#include <hwy/foreach_target.h>

#include "engine/numeric/pair_sums.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

// Pixel values are 16-bit, and a histogram is a contiguous array of 16-bit bins.
using ShortTag = hn::CappedTag<std::int16_t, 32>;
using IntTag = hn::Repartition<std::int32_t, ShortTag>;
using FloatTag = hn::Repartition<float, ShortTag>;
using BinTag = hn::CappedTag<std::uint16_t, kOrientationCount>;
using Pixels = hn::Vec<ShortTag>;
using Histogram = hn::Vec<BinTag>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(ShortTag()));
constexpr int kBinLanes = static_cast<int>(hn::MaxLanes(BinTag()));
constexpr int kMargin = 32;
constexpr int kColourCount = kColourChannels.count;
constexpr int kMaxGradient = 361;
constexpr int kMaxUint16 = 0xFFFF;
/// 1% of the grey range, where grey = R + 2G + B.
constexpr int kPatternThreshold = 10;
/// The number of quantization steps of a gradient's slope, |y| / (|x| + |y|).
constexpr int kSlopeSteps = 63;

HWY_INLINE Pixels broadcast(int value) {
    return hn::Set(ShortTag(), static_cast<std::int16_t>(value));
}

/// A lookup table with one histogram per slope and sign pair, so that a vote is one vector operation. Each entry is
/// interpolated between the two nearest orientations, in Q15 fixed point.
const std::int16_t* getOrientationTable() {
    static const AlignedVector<std::int16_t> table = [] {
        AlignedVector<std::int16_t> rows(4 * (kSlopeSteps + 1) * kOrientationCount);
        for (int row = 0; row < 4 * (kSlopeSteps + 1); ++row) {
            const int slope = row / 4;
            const double angle =
                std::atan2(row % 4 >= 2 ? -slope : slope, (row % 2 == 1 ? -1 : 1) * (kSlopeSteps - slope));
            const double orientation = kOrientationCount * (1 + angle / (2 * std::numbers::pi));
            const int lowerBin = static_cast<int>(orientation);
            const auto upperWeight = static_cast<std::int16_t>(0x7FFF * (orientation - lowerBin));
            rows[row * kOrientationCount + lowerBin % kOrientationCount] = 0x7FFF - upperWeight;
            rows[row * kOrientationCount + (lowerBin + 1) % kOrientationCount] = upperWeight;
        }
        return rows;
    }();
    return table.data();
}

/// round(a * b), in the low 16 bits of each lane.
HWY_INLINE hn::Vec<IntTag> multiplyAndRound(hn::Vec<FloatTag> a, float b) {
    return hn::BitCast(IntTag(), hn::MulAdd(a, hn::Set(FloatTag(), b), hn::Set(FloatTag(), 0x1p23F)));
}

/// The gradients of every second pixel, each packed as (x, y) in 32 bits.
struct Gradients {
    hn::Vec<IntTag> pairs;
    hn::Vec<IntTag> squares;

    static HWY_INLINE Gradients fromPairs(Pixels xy) {
        PairSums<IntTag> squares{};
        squares.addProducts(xy, xy);
        return {hn::BitCast(IntTag(), xy), squares.total()};
    }
    HWY_INLINE Gradients selectStronger(const Gradients& other) const {
        return {hn::IfThenElse(other.squares > squares, other.pairs, pairs), hn::Max(other.squares, squares)};
    }
    /// Offsets into getOrientationTable(), in the low 16 bits of each lane.
    HWY_INLINE hn::Vec<IntTag> computeTableOffsets() const {
        const IntTag d;
        const auto absoluteValues = hn::BitCast(d, hn::Abs(hn::BitCast(ShortTag(), pairs)));
        const auto y = hn::ShiftRight<16>(absoluteValues);
        const auto norm = hn::Max(y + (absoluteValues & hn::Set(d, kMaxUint16)), hn::Set(d, 1));
        const auto slope =
            multiplyAndRound(hn::ConvertTo(FloatTag(), y) / hn::ConvertTo(FloatTag(), norm), kSlopeSteps);
        const auto signs = hn::BitCast(d, hn::ShiftRight<15>(hn::BitCast(ShortTag(), pairs))) &
                           hn::Set(d, 2 * kOrientationCount << 16 | kOrientationCount);
        return hn::ShiftLeft<6>(slope) | signs | hn::ShiftRight<16>(signs);
    }
    /// Duplicated in both halves of each 32-bit lane, the fastest layout to broadcast to a histogram.
    HWY_INLINE Pixels computeMagnitudes(float scale) const {
        const auto rounded = multiplyAndRound(hn::Sqrt(hn::ConvertTo(FloatTag(), squares)), scale);
        return hn::OddEven(hn::BitCast(ShortTag(), hn::ShiftLeft<16>(rounded)), hn::BitCast(ShortTag(), rounded));
    }
};

/// Accumulates the votes between two cell centres. The sum of prefix sums weights them linearly by position.
struct SegmentAccumulator {
    Histogram sum;
    Histogram sumOfSums;

    HWY_INLINE void addVote(Histogram vote) {
        sum += vote;
        sumOfSums += sum;
    }
    /// Returns the left cell's total, including `carry` from the previous segment; sets `carry` for the right cell.
    HWY_INLINE Histogram finishCell(Histogram& carry, Histogram cellSize) const {
        const Histogram leftWeight = sumOfSums - hn::ShiftRight<1>(sum);
        const Histogram total = leftWeight + carry;
        carry = sum * cellSize - leftWeight;
        return total;
    }
};

/// Processes an image row by row, with a ring buffer of 5 unpacked rows. Positions in a row start half a cell left of
/// the image, at the first segment.
class CellHistogramBuilder {
public:
    CellHistogramBuilder(const Image& image, int cellSize) : image_(image), cellSize_(cellSize) {
        for (int pattern = 0; pattern < kOrientationCount; ++pattern) {
            patternTable_[pattern * (kOrientationCount + 1)] = static_cast<std::uint16_t>(patternWeight_);
        }
    }

    void computeHistograms(FeatureMap& cells) {
        for (int y = -2; y < 2; ++y) {
            unpackRow(y);
        }
        for (int y = 0; y < image_.height; ++y) {
            unpackRow(y + 2);
            computePixelFeatures(y);
            accumulateVotes(y, cells.columns);
            if ((y + 1) % cellSize_ == 0) {
                flushColours(y / cellSize_, cells);
            }
            if ((y + 1) % cellSize_ == cellSize_ / 2) {
                flushHistograms(y / cellSize_ - 1, cells);
            }
        }
        flushHistograms(cells.rows - 1, cells);
    }

private:
    enum Plane { Red, Green, Blue, Grey };

    std::int16_t* getPlaneRow(int y, int channel) {
        return planes_.data() + ((y + 5) % 5 * 4 + channel) * stride_ + kMargin;
    }
    /// The row starts with a padding cell left of the image.
    std::uint16_t* getHistogramRow(int row) { return &histograms_[(row + 2) % 2 * cellRowLength_]; }
    /// Even positions are stored before odd positions.
    int getDeinterleavedIndex(int position) const { return position % 2 * (stride_ / 2) + position / 2; }

    void unpackRow(int y) {
        const auto sourceRow =
            image_.pixels.begin() + static_cast<std::ptrdiff_t>(std::clamp(y, 0, image_.height - 1)) * image_.width;
        const auto start = packedRow_.begin() + kMargin + cellSize_ / 2;
        std::fill_n(start - 2, 2, sourceRow[0]);
        std::fill_n(std::copy_n(sourceRow, image_.width, start), 2, sourceRow[image_.width - 1]);
        std::int16_t* red = getPlaneRow(y, Red) - kMargin;
        const std::int32_t* packedRow = packedRow_.data();
        const int stride = stride_;
        for (int x = kMargin, end = kMargin + paddedWidth_; x < end; x += kLanes) {
            const Pixels lowPixels = hn::BitCast(ShortTag(), hn::Load(IntTag(), packedRow + x));
            const Pixels highPixels = hn::BitCast(ShortTag(), hn::Load(IntTag(), packedRow + x + kLanes / 2));
            const Pixels greenAndBlue = hn::ConcatEven(ShortTag(), highPixels, lowPixels);
            const Pixels r = hn::ConcatOdd(ShortTag(), highPixels, lowPixels) & broadcast(0xFF);
            const Pixels g = hn::ShiftRight<8>(greenAndBlue) & broadcast(0xFF);
            const Pixels b = greenAndBlue & broadcast(0xFF);
            hn::Store(r, ShortTag(), red + x);
            hn::Store(g, ShortTag(), red + Green * stride + x);
            hn::Store(b, ShortTag(), red + Blue * stride + x);
            hn::Store(r + g + g + b, ShortTag(), red + Grey * stride + x);
        }
    }

    void computePixelFeatures(int y) {
        const std::array<const std::int16_t*, 5> rows{getPlaneRow(y - 2, Red), getPlaneRow(y - 1, Red),
                                                      getPlaneRow(y, Red), getPlaneRow(y + 1, Red),
                                                      getPlaneRow(y + 2, Red)};
        const std::ptrdiff_t stride = stride_;
        const std::ptrdiff_t halfStride = stride / 2;
        const auto scale = static_cast<float>(gradientScale_);
        std::int32_t* tableOffsets = tableOffsets_.data();
        std::int32_t* magnitudes = magnitudes_.data();
        std::int16_t* patterns = patterns_.data();
        std::int16_t* colourSums = colourSums_.data();
        for (std::ptrdiff_t x = 0, end = paddedWidth_; x < end; x += kLanes) {
            const auto loadPixels = [&](int channel, int dx, int dy) HWY_ATTR {
                return hn::LoadU(ShortTag(), rows[2 + dy] + channel * stride + x + dx);
            };
            const auto computeDifference = [&](int channel, int dx, int dy) HWY_ATTR {
                return loadPixels(channel, dx, dy) - loadPixels(channel, -dx, -dy);
            };

            // Selects the gradient of the colour channel with the largest magnitude.
            const auto computeGradients = [&](int channel) HWY_ATTR {
                const Pixels gx = computeDifference(channel, 1, 0);
                const Pixels gy = computeDifference(channel, 0, 1);
                const Pixels evenYs = hn::BitCast(ShortTag(), hn::ShiftLeft<16>(hn::BitCast(IntTag(), gy)));
                const Pixels oddXs = hn::BitCast(ShortTag(), hn::ShiftRight<16>(hn::BitCast(IntTag(), gx)));
                return std::array{Gradients::fromPairs(hn::OddEven(evenYs, gx)),
                                  Gradients::fromPairs(hn::OddEven(gy, oddXs))};
            };
            const std::array channels{computeGradients(Red), computeGradients(Green), computeGradients(Blue)};
            std::array<Pixels, 2> magnitudePair{};
            for (int parity = 0; parity < 2; ++parity) {
                const Gradients maxGradient =
                    channels[0][parity].selectStronger(channels[1][parity]).selectStronger(channels[2][parity]);
                magnitudePair[parity] = maxGradient.computeMagnitudes(scale);
                hn::Store(hn::BitCast(IntTag(), magnitudePair[parity]), IntTag(),
                          magnitudes + parity * halfStride + (x >> 1));
                hn::Store(maxGradient.computeTableOffsets(), IntTag(), tableOffsets + parity * halfStride + (x >> 1));
            }

            // CS-LBP: 4 comparisons on a circle of radius 2; diagonal samples are the mean of two pixels.
            const auto computePatternBit = [](Pixels differences, int pairCount, int value) HWY_ATTR {
                return hn::IfThenElseZero(differences > broadcast(pairCount * kPatternThreshold),
                                          broadcast(value * kOrientationCount));
            };
            hn::Store(computePatternBit(computeDifference(Grey, 2, 0), 1, 1) |
                          computePatternBit(computeDifference(Grey, 1, 1) + computeDifference(Grey, 2, 2), 2, 2) |
                          computePatternBit(computeDifference(Grey, 0, 2), 1, 4) |
                          computePatternBit(computeDifference(Grey, -1, 1) + computeDifference(Grey, -2, 2), 2, 8),
                      ShortTag(), patterns + x);

            const Pixels red = loadPixels(Red, 0, 0);
            const Pixels green = loadPixels(Green, 0, 0);
            const Pixels yellowBlue = red + green - loadPixels(Blue, 0, 0) - loadPixels(Blue, 0, 0);
            const Pixels grey = loadPixels(Grey, 0, 0);
            const Pixels dark = broadcast(4 * 80) - grey;
            const Pixels bright = grey - broadcast(4 * 175);
            const Pixels contrast = hn::OddEven(magnitudePair[1], magnitudePair[0]);
            const std::array colours{red - green, green - red, yellowBlue, hn::Neg(yellowBlue),
                                     dark,        bright,      grey,       contrast};
            for (int c = 0; c < kColourCount; ++c) {
                std::int16_t* sums = colourSums + c * stride + x;
                hn::Store(hn::Load(ShortTag(), sums) + hn::Max(colours[c], broadcast(0)), ShortTag(), sums);
            }
        }
        for (int i = 0; i < cellSize_ / 2; ++i) {
            for (const int paddingIndex : {i, paddedWidth_ - 1 - i}) {
                magnitudes_[getDeinterleavedIndex(paddingIndex)] = 0;
                patterns_[paddingIndex] = kOrientationCount * kOrientationCount;
            }
        }
    }

    /// Adds each pixel of row `y` to its 4 nearest cells, with bilinear weights.
    void accumulateVotes(int y, int columnCount) {
        const BinTag d;
        const hn::RebindToSigned<BinTag> signedTag;
        const float cellY = (y + 0.5F) / cellSize_ - 0.5F;
        const int upperRow = static_cast<int>(std::floor(cellY));
        const std::array fractions{(1 + upperRow - cellY) / cellSize_, (cellY - upperRow) / cellSize_};
        const auto splatBins = [&](float value) HWY_ATTR { return hn::Set(d, static_cast<std::uint16_t>(value)); };
        const std::array weights{splatBins(kMaxUint16 * fractions[0] + 1), splatBins(kMaxUint16 * fractions[1] + 1)};
        const std::array roundingOffsets{splatBins(0.5F / fractions[0]), splatBins(0.5F / fractions[1])};
        const Histogram cellSize = splatBins(static_cast<float>(cellSize_));
        const int pairsPerCell = cellSize_ / 2;
        const int oddOffset = stride_ / 2;
        for (int lane = 0; lane < kOrientationCount; lane += kBinLanes) {
            const std::int16_t* orientationVotes = getOrientationTable() + lane;
            const std::uint16_t* patternVotes = patternTable_.data() + lane;
            const std::int32_t* tableOffset = tableOffsets_.data();
            const std::int32_t* magnitude = magnitudes_.data();
            const std::int16_t* pattern = patterns_.data();
            const std::array rows{getHistogramRow(upperRow) + lane, getHistogramRow(upperRow + 1) + lane};
            std::array carry{hn::Zero(d), hn::Zero(d)};
            for (int cellIndex = 0; cellIndex <= columnCount; ++cellIndex) {
                std::array<SegmentAccumulator, 2> segments{};
                for (int pairIndex = 0; pairIndex < pairsPerCell; ++pairIndex, ++tableOffset, ++magnitude) {
                    for (const int parityOffset : {0, oddOffset}) {
                        const auto factor = hn::Set(hn::Repartition<std::int32_t, BinTag>(), magnitude[parityOffset]);
                        const auto offset = static_cast<std::uint16_t>(tableOffset[parityOffset]);
                        const auto vote = hn::Load(signedTag, orientationVotes + offset);
                        segments[0].addVote(hn::BitCast(d, hn::MulFixedPoint15(vote, hn::BitCast(signedTag, factor))));
                        segments[1].addVote(hn::Load(d, patternVotes + *pattern++));
                    }
                }
                for (int featureIndex = 0; featureIndex < 2; ++featureIndex) {
                    const Histogram rowHistogram = segments[featureIndex].finishCell(carry[featureIndex], cellSize);
                    for (int row = 0; row < 2; ++row) {
                        std::uint16_t* sums = rows[row] + (2 * cellIndex + featureIndex) * kOrientationCount;
                        const Histogram contribution =
                            hn::MulHigh(hn::SaturatedAdd(rowHistogram, roundingOffsets[row]), weights[row]);
                        hn::Store(hn::SaturatedAdd(hn::Load(d, sums), contribution), d, sums);
                    }
                }
            }
        }
    }

    void flushHistograms(int row, FeatureMap& cells) {
        const std::array normalisers{1.F / (gradientScale_ * cellSize_ * cellSize_),
                                     1.F / (patternWeight_ * cellSize_ * cellSize_)};
        const std::uint16_t* sums = getHistogramRow(row) + 2 * kOrientationCount;
        for (int cellIndex = 0; cellIndex < cells.columns && row >= 0; ++cellIndex) {
            float* bins = cells.at(cellIndex, row);
            for (const float normaliser : normalisers) {
                bins = std::transform(sums, sums + kOrientationCount, bins,
                                      [normaliser](int sum) { return normaliser * sum; });
                sums += kOrientationCount;
            }
        }
        std::fill_n(getHistogramRow(row), cellRowLength_, 0);
    }

    void flushColours(int row, FeatureMap& cells) {
        const std::array<int, kColourCount> scales{1, 1, 2, 2, 4, 4, 4, gradientScale_};
        const int cellSize = cellSize_;
        std::array<float, kColourCount> normalisers{};
        std::ranges::transform(scales, normalisers.begin(),
                               [&](int scale) { return 1.F / (255 * scale * cellSize * cellSize); });
        // Adjacent positions are summed with SIMD first; each cell is then the sum of cellSize / 2 pairs.
        const int pairStride = stride_ / 2;
        for (int c = 0; c < kColourCount; ++c) {
            for (int x = 0; x < image_.width; x += kLanes) {
                PairSums<IntTag> sums{};
                sums.addProducts(hn::LoadU(ShortTag(), &colourSums_[c * stride_ + cellSize / 2 + x]), broadcast(1));
                hn::Store(hn::ConvertTo(FloatTag(), sums.total()) * hn::Set(FloatTag(), normalisers[c]), FloatTag(),
                          &colourPairs_[c * pairStride + x / 2]);
            }
        }
        const float* pair = colourPairs_.data();
        for (int cellIndex = 0; cellIndex < cells.columns; ++cellIndex) {
            std::array<float, kColourCount> sums{};
            for (const float* end = pair + cellSize / 2; pair != end; ++pair) {
                for (int c = 0; c < kColourCount; ++c) {
                    sums[c] += pair[c * pairStride];
                }
            }
            std::ranges::copy(sums, &cells.at(cellIndex, row)[2 * kOrientationCount]);
        }
        std::ranges::fill(colourSums_, 0);
    }

    const Image& image_;
    int cellSize_;
    int paddedWidth_ = image_.width + cellSize_;
    /// The largest weight for which one pixel row of a cell cannot overflow 16 bits.
    int patternWeight_ = kMaxUint16 / (cellSize_ * cellSize_);
    int gradientScale_ = patternWeight_ / kMaxGradient;
    int stride_ = (paddedWidth_ + 3 * kMargin - 1) / kMargin * kMargin;
    AlignedVector<std::int32_t> packedRow_ = AlignedVector<std::int32_t>(stride_);
    AlignedVector<std::int16_t> planes_ = AlignedVector<std::int16_t>(5 * 4 * stride_);
    AlignedVector<std::int32_t> tableOffsets_ = AlignedVector<std::int32_t>(stride_);
    AlignedVector<std::int32_t> magnitudes_ = AlignedVector<std::int32_t>(stride_);
    AlignedVector<std::int16_t> patterns_ = AlignedVector<std::int16_t>(stride_);
    AlignedVector<std::int16_t> colourSums_ = AlignedVector<std::int16_t>(kColourCount * stride_);
    AlignedVector<float> colourPairs_ = AlignedVector<float>(kColourCount * stride_ / 2);
    int cellRowLength_ = (image_.width / cellSize_ + 1) * 2 * kOrientationCount;
    /// The two cell rows adjacent to the current pixel row.
    AlignedVector<std::uint16_t> histograms_ = AlignedVector<std::uint16_t>(2 * cellRowLength_);
    /// One histogram per pattern; the last is zero, for padding pixels.
    AlignedVector<std::uint16_t> patternTable_ =
        AlignedVector<std::uint16_t>((kOrientationCount + 1) * kOrientationCount);
};

void buildCellHistograms(const Image& image, int cellSize, FeatureMap& cells) {
    CellHistogramBuilder(image, cellSize).computeHistograms(cells);
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(buildCellHistograms);

FeatureMap computeCellHistograms(const Image& image, int cellSize) {
    FeatureMap cells({image.width / cellSize, image.height / cellSize},
                     kOrientationCount + kLbpChannels.count + kColourChannels.count);
    HWY_DYNAMIC_DISPATCH(buildCellHistograms)(image, cellSize, cells);
    return cells;
}

} // namespace partscope
#endif
