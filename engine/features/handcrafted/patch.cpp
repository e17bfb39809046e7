#include "engine/features/handcrafted/patch.h"

#include "engine/core/sequences.h"
#include "engine/features/handcrafted/patch_extractor.h"

#include <cstring>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/features/handcrafted/patch.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace partscope::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

constexpr int kPatchWidth = 16;
constexpr int kSiftLength = 128;
constexpr int kColourMomentsLength = 96;
using FloatTag = hn::CappedTag<float, kPatchWidth>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Vector = hn::Vec<FloatTag>;
using IntegerPlane = std::array<std::int32_t, std::tuple_size_v<Patch::Plane>>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(FloatTag()));

HWY_INLINE Vector broadcast(float value) {
    return hn::Set(FloatTag(), value);
}

HWY_INLINE Vector loadVector(const float& source) {
    return hn::LoadU(FloatTag(), &source);
}

HWY_INLINE void storeVector(Vector values, float& destination) {
    hn::StoreU(values, FloatTag(), &destination);
}

HWY_INLINE Vector lerp(Vector from, Vector to, Vector fraction) {
    return hn::MulAdd(fraction, to - from, from);
}

/// Sample (column, row) is read at origin + jacobian * (column, row), in pixel indices.
void sampleBilinear(const Image& image, Vec2 origin, Mat2 jacobian, Patch& patch) {
    const IntTag intTag;
    const int sampleCount = (patch.side * patch.side + kLanes - 1) / kLanes * kLanes;
    alignas(64) Patch::Plane xFractions;
    alignas(64) Patch::Plane yFractions;
    alignas(64) IntegerPlane offsets;
    for (int i = 0; i < sampleCount; i += kLanes) {
        const Vector index = hn::Iota(FloatTag(), i);
        const Vector row = hn::Floor((index + broadcast(0.5F)) * broadcast(1.F / patch.side));
        const Vector column = hn::NegMulAdd(row, broadcast(patch.side), index);
        const Vector x = hn::Clamp(broadcast(origin.x) + broadcast(jacobian.xx) * column + broadcast(jacobian.xy) * row,
                                   broadcast(0), broadcast(image.width - 1));
        const Vector y = hn::Clamp(broadcast(origin.y) + broadcast(jacobian.yx) * column + broadcast(jacobian.yy) * row,
                                   broadcast(0), broadcast(image.height - 1));
        const Vector left = hn::Min(hn::Floor(x), broadcast(image.width - 2));
        const Vector top = hn::Min(hn::Floor(y), broadcast(image.height - 2));
        storeVector(x - left, xFractions[i]);
        storeVector(y - top, yFractions[i]);
        hn::StoreU(hn::ConvertTo(intTag, hn::MulAdd(top, broadcast(image.width), left)), intTag, &offsets[i]);
    }
    // Scalar loads are faster than gather instructions here. Each loads two horizontally adjacent pixels.
    alignas(64) std::array<std::array<std::int32_t, 2 * std::tuple_size_v<Patch::Plane>>, 2> pixelPairs;
    const std::uint32_t* upperRow = image.pixels.data();
    const std::uint32_t* lowerRow = upperRow + image.width;
    for (int i = 0; i < sampleCount; ++i) {
        std::memcpy(&pixelPairs[0][2 * i], upperRow + offsets[i], 2 * sizeof(std::uint32_t));
        std::memcpy(&pixelPairs[1][2 * i], lowerRow + offsets[i], 2 * sizeof(std::uint32_t));
    }
    for (int i = 0; i < sampleCount; i += kLanes) {
        std::array<hn::Vec<IntTag>, 4> corners{};
        for (int rowIndex = 0; rowIndex < 2; ++rowIndex) {
            const auto low = hn::Load(intTag, &pixelPairs[rowIndex][2 * i]);
            const auto high = hn::Load(intTag, &pixelPairs[rowIndex][2 * i + kLanes]);
            corners[2 * rowIndex] = hn::ConcatEven(intTag, high, low);
            corners[2 * rowIndex + 1] = hn::ConcatOdd(intTag, high, low);
        }
        // The channel is masked without shifting, and divided by 2^shift after interpolation.
        const auto interpolateChannel = [&](int shift) HWY_ATTR {
            const auto extractCorner = [&](int cornerIndex) HWY_ATTR {
                return hn::ConvertTo(FloatTag(), corners[cornerIndex] & hn::Set(intTag, 0xFF << shift));
            };
            const Vector xFraction = loadVector(xFractions[i]);
            return broadcast(1.F / (1 << shift)) * lerp(lerp(extractCorner(0), extractCorner(1), xFraction),
                                                        lerp(extractCorner(2), extractCorner(3), xFraction),
                                                        loadVector(yFractions[i]));
        };
        storeVector(interpolateChannel(16), patch.red[i]);
        storeVector(interpolateChannel(8), patch.green[i]);
        storeVector(interpolateChannel(0), patch.blue[i]);
    }
}

HWY_INLINE Vector loadGrey(const Patch& patch, int i) {
    return broadcast(0.299F) * loadVector(patch.red[i]) + broadcast(0.587F) * loadVector(patch.green[i]) +
           broadcast(0.114F) * loadVector(patch.blue[i]);
}

/// atan2(y, x) / (2 pi), wrapped to [0, 1], with an error below 0.001.
HWY_INLINE Vector approximateAtan2(Vector x, Vector y) {
    const Vector ratio = hn::Min(hn::Abs(x), hn::Abs(y)) / (hn::Max(hn::Abs(x), hn::Abs(y)) + broadcast(1e-9F));
    Vector angle = ratio * hn::MulAdd(broadcast(0.0434F), broadcast(1) - ratio, broadcast(0.125F));
    angle = hn::IfThenElse(hn::Gt(hn::Abs(y), hn::Abs(x)), broadcast(0.25F) - angle, angle);
    angle = hn::IfThenElse(hn::Lt(x, broadcast(0)), broadcast(0.5F) - angle, angle);
    return hn::IfThenElse(hn::Lt(y, broadcast(0)), broadcast(1) - angle, angle);
}

/// Adds each gradient inside the inscribed circle of `patch` to its two nearest bins of `histogram`.
void accumulateOrientations(const Patch& patch, std::span<float> histogram) {
    const int side = patch.side;
    const int binCount = sizeOf(histogram);
    const int end = side * (side - 1);
    const float centre = (side - 1) / 2.F;
    alignas(64) Patch::Plane position;
    alignas(64) Patch::Plane weight;
    for (int i = side; i < end; i += kLanes) {
        // The last vector overlaps the previous one, so that it reads only initialised samples.
        const int start = std::min(i, end - kLanes);
        const Vector gx = loadGrey(patch, start + 1) - loadGrey(patch, start - 1);
        const Vector gy = loadGrey(patch, start + side) - loadGrey(patch, start - side);
        const Vector index = hn::Iota(FloatTag(), start);
        const Vector row = hn::Floor((index + broadcast(0.5F)) * broadcast(1.F / side));
        const Vector u = (hn::NegMulAdd(row, broadcast(side), index) - broadcast(centre)) * broadcast(1 / centre);
        const Vector v = (row - broadcast(centre)) * broadcast(1 / centre);
        storeVector(hn::Sqrt(gx * gx + gy * gy) * hn::Max(broadcast(1) - u * u - v * v, broadcast(0)), weight[start]);
        storeVector(hn::Min(approximateAtan2(gx, gy) * broadcast(binCount), broadcast(binCount - 1e-3F)),
                    position[start]);
    }
    for (int i = side; i < end; ++i) {
        const int bin = static_cast<int>(position[i]);
        const float upperWeight = weight[i] * (position[i] - bin);
        histogram[bin] += weight[i] - upperWeight;
        histogram[bin + 1 < binCount ? bin + 1 : 0] += upperWeight;
    }
}

constexpr int kGridSize = 4;
constexpr int kCellSize = kPatchWidth / kGridSize;
constexpr int kSiftBinCount = 8;
using Row = std::array<float, kPatchWidth>;

/// The bilinear weight of the pixel at `position` for `cellIndex`: a triangular kernel two cells wide.
constexpr float computeCellWeight(int cellIndex, int position) {
    const float distance = (position + 0.5F) / kCellSize - (cellIndex + 0.5F);
    return std::max(0.F, 1 - std::max(distance, -distance));
}

/// Decomposes (gx, gy) onto the two nearest of 8 orientations, without computing an angle.
HWY_INLINE std::array<Vector, kSiftBinCount> decomposeGradient(Vector gx, Vector gy) {
    const auto rectify = [](Vector value) HWY_ATTR { return hn::Max(value, broadcast(0)); };
    const auto projectDiagonal = [&](Vector x, Vector y) HWY_ATTR {
        return broadcast(std::numbers::sqrt2_v<float>) * rectify(hn::Min(x, y));
    };
    const Vector negativeGx = hn::Neg(gx);
    const Vector negativeGy = hn::Neg(gy);
    return {rectify(gx - hn::Abs(gy)),         projectDiagonal(gx, gy),
            rectify(gy - hn::Abs(gx)),         projectDiagonal(negativeGx, gy),
            rectify(negativeGx - hn::Abs(gy)), projectDiagonal(negativeGx, negativeGy),
            rectify(negativeGy - hn::Abs(gx)), projectDiagonal(gx, negativeGy)};
}

/// `patch` is 18 x 18: the 16 x 16 descriptor window plus a 1-pixel border.
void computeRootSift(const Patch& patch, std::span<float> descriptor) {
    constexpr int kSide = kPatchWidth + 2;
    alignas(64) Patch::Plane grey;
    for (int i = 0; i < kSide * kSide; i += kLanes) {
        storeVector(loadGrey(patch, i), grey[i]);
    }
    alignas(64) std::array<std::array<Row, kSiftBinCount>, kGridSize> cellRows{};
    for (int y = 0; y < kPatchWidth; ++y) {
        for (int x = 0; x < kPatchWidth; x += kLanes) {
            const int i = (y + 1) * kSide + x + 1;
            const auto components = decomposeGradient(loadVector(grey[i + 1]) - loadVector(grey[i - 1]),
                                                      loadVector(grey[i + kSide]) - loadVector(grey[i - kSide]));
            const int lastCellRow = std::min(kGridSize - 1, (y + 2) / kCellSize);
            for (int cellRow = std::max(0, (y - 2) / kCellSize); cellRow <= lastCellRow; ++cellRow) {
                for (int o = 0; o < kSiftBinCount; ++o) {
                    float& sum = cellRows[cellRow][o][x];
                    storeVector(hn::MulAdd(broadcast(computeCellWeight(cellRow, y)), components[o], loadVector(sum)),
                                sum);
                }
            }
        }
    }
    alignas(64) static constexpr std::array<Row, kGridSize> kCellWeights = [] {
        std::array<Row, kGridSize> weights{};
        for (int i = 0; i < kGridSize * kPatchWidth; ++i) {
            weights[i / kPatchWidth][i % kPatchWidth] = computeCellWeight(i / kPatchWidth, i % kPatchWidth);
        }
        return weights;
    }();
    Vector sums = broadcast(0);
    for (int bin = 0; bin < kSiftLength; ++bin) {
        const Row& cellRow = cellRows[bin / (kGridSize * kSiftBinCount)][bin % kSiftBinCount];
        Vector weightedSum = broadcast(0);
        for (int x = 0; x < kPatchWidth; x += kLanes) {
            weightedSum = hn::MulAdd(loadVector(kCellWeights[bin / kSiftBinCount % kGridSize][x]),
                                     loadVector(cellRow[x]), weightedSum);
        }
        sums = sums + weightedSum;
        descriptor[bin] = hn::GetLane(hn::SumOfLanes(FloatTag(), weightedSum));
    }
    // The added constant prevents normalisation from amplifying noise in a flat patch.
    const Vector inverseNorm = broadcast(1) / (hn::SumOfLanes(FloatTag(), sums) + broadcast(128));
    for (int bin = 0; bin < kSiftLength; bin += kLanes) {
        storeVector(hn::Sqrt(loadVector(descriptor[bin]) * inverseNorm), descriptor[bin]);
    }
}

void computeColourMoments(const Patch& patch, std::span<float> descriptor) {
    constexpr int kChannelCount = 3;
    constexpr int kMeanCount = kColourMomentsLength / 2;
    for (int cellRow = 0; cellRow < kGridSize; ++cellRow) {
        alignas(64) std::array<Row, kChannelCount> sums{};
        alignas(64) std::array<Row, kChannelCount> squares{};
        for (int y = cellRow * kCellSize; y < (cellRow + 1) * kCellSize; ++y) {
            for (int x = 0; x < kPatchWidth; x += kLanes) {
                const int i = (y + 1) * patch.side + x + 1;
                const Vector red = loadVector(patch.red[i]);
                const Vector green = loadVector(patch.green[i]);
                const std::array opponents{loadGrey(patch, i), red - green,
                                           broadcast(0.5F) * (red + green) - loadVector(patch.blue[i])};
                for (int c = 0; c < kChannelCount; ++c) {
                    storeVector(loadVector(sums[c][x]) + opponents[c], sums[c][x]);
                    storeVector(hn::MulAdd(opponents[c], opponents[c], loadVector(squares[c][x])), squares[c][x]);
                }
            }
        }
        for (int i = 0; i < kChannelCount * kGridSize; ++i) {
            const auto mean = [i](const std::array<Row, kChannelCount>& totals) {
                const float* cell = &totals[i / kGridSize][i % kGridSize * kCellSize];
                return (cell[0] + cell[1] + cell[2] + cell[3]) / (kCellSize * kCellSize);
            };
            descriptor[cellRow * kChannelCount * kGridSize + i] = mean(sums);
            descriptor[kMeanCount + cellRow * kChannelCount * kGridSize + i] = mean(squares);
        }
    }
    for (int i = 0; i < kMeanCount; i += kLanes) {
        const Vector mean = loadVector(descriptor[i]);
        const Vector deviation =
            hn::Sqrt(hn::Max(hn::NegMulAdd(mean, mean, loadVector(descriptor[kMeanCount + i])), broadcast(0)));
        storeVector(mean * broadcast(1 / 255.F), descriptor[i]);
        storeVector(deviation * broadcast(1 / 255.F), descriptor[kMeanCount + i]);
    }
}

} // namespace
} // namespace partscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partscope {

HWY_EXPORT(sampleBilinear);
HWY_EXPORT(accumulateOrientations);
HWY_EXPORT(computeRootSift);
HWY_EXPORT(computeColourMoments);

Patch::Patch(const ImagePyramid& pyramid, const AffineFrame& frame, int sideLength) : side(sideLength) {
    const Image& level = pyramid.findNearestLevel(2 * frame.radius() / side);
    const Mat2 toLevel = Mat2::diagonal(static_cast<float>(level.width) / pyramid.image().width,
                                        static_cast<float>(level.height) / pyramid.image().height);
    const float corner = 1.F / side - 1;
    const Vec2 origin = toLevel * frame.toImage({corner, corner}) - Vec2{0.5F, 0.5F};
    const Mat2 jacobian = (2.F / side) * (toLevel * frame.pose);
    // A non-finite frame would index outside the image.
    const bool isFinite = std::isfinite(origin.squaredLength() + jacobian.determinant());
    HWY_DYNAMIC_DISPATCH(sampleBilinear)(level, isFinite ? origin : Vec2(), isFinite ? jacobian : Mat2(), *this);
}

Image Patch::toImage() const {
    Image image(side, side);
    image.pixels = mapIndices(side * side, [this](int i) { return getColour(i).pack(); });
    return image;
}

AffineFrame alignToDominantGradient(const ImagePyramid& pyramid, const AffineFrame& frame) {
    constexpr int kBinCount = 24;
    std::array<float, kBinCount> histogram{};
    HWY_DYNAMIC_DISPATCH(accumulateOrientations)(Patch(pyramid, frame, 12), histogram);
    const auto getBin = [](const auto& bins, int bin) { return bins[(bin + kBinCount) % kBinCount]; };
    std::array<float, kBinCount> smoothed{};
    for (int bin = 0; bin < kBinCount; ++bin) {
        smoothed[bin] = getBin(histogram, bin - 2) + 4 * getBin(histogram, bin - 1) + 6 * histogram[bin] +
                        4 * getBin(histogram, bin + 1) + getBin(histogram, bin + 2);
    }
    // Parabolic interpolation of the peak from the highest bin and its neighbours.
    const int peakIndex = argmax(smoothed);
    const float leftValue = getBin(smoothed, peakIndex - 1);
    const float rightValue = getBin(smoothed, peakIndex + 1);
    const float offset = (rightValue - leftValue) / (2 * (2 * smoothed[peakIndex] - leftValue - rightValue) + 1e-6F);
    return {frame.centre, frame.pose * Mat2::rotation(2 * kPi * (peakIndex + offset) / kBinCount)};
}

/// RootSIFT (4 x 4 cells, 8 orientations), then the mean and standard deviation of 3 opponent colours per cell.
std::shared_ptr<const FeatureExtractor> createSiftExtractor() {
    using HWY_NAMESPACE::kSiftLength;
    const auto describe = [](const ImagePyramid& pyramid, const AffineFrame& frame, std::span<float> descriptor) {
        const Patch patch(pyramid, {frame.centre, (18.F / 16) * frame.pose}, 18);
        HWY_DYNAMIC_DISPATCH(computeRootSift)(patch, descriptor.first(kSiftLength));
        HWY_DYNAMIC_DISPATCH(computeColourMoments)(patch, descriptor.subspan(kSiftLength));
    };
    const std::vector<ChannelGroup> groups{{.channelCount = kSiftLength, .componentCount = 64},
                                           {.channelCount = HWY_NAMESPACE::kColourMomentsLength, .componentCount = 32}};
    return std::make_shared<PatchExtractor>("sift-colour", groups, describe);
}

} // namespace partscope
#endif
