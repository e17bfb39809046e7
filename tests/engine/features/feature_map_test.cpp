#include "engine/features/extractor_registry.h"
#include "engine/features/feature_map.h"
#include "engine/features/handcrafted/cell_features.h"
#include "tests/support/checks.h"
#include "tests/support/samples.h"

#include <numbers>

using namespace partscope;

namespace {

constexpr int kCellSize = 6;

Image createNoiseImage(int width, int height) {
    Random random("noise", width);
    Image image(width, height);
    std::ranges::generate(image.pixels, [&] { return 0xFF000000U | static_cast<std::uint32_t>(random.nextBits()); });
    return image;
}

double getChannel(const Image& image, int x, int y, int channel) {
    return (image.at(std::clamp(x, 0, image.width - 1), std::clamp(y, 0, image.height - 1)) >> (16 - 8 * channel)) &
           0xFFU;
}

/// One pixel's contribution to the orientation and LBP histograms.
std::array<double, 32> computePixelVotes(const Image& image, int x, int y) {
    std::array<double, 2> gradient{};
    for (int c = 0; c < 3; ++c) {
        const std::array channelGradient{getChannel(image, x + 1, y, c) - getChannel(image, x - 1, y, c),
                                         getChannel(image, x, y + 1, c) - getChannel(image, x, y - 1, c)};
        gradient = channelGradient[0] * channelGradient[0] + channelGradient[1] * channelGradient[1] >
                           gradient[0] * gradient[0] + gradient[1] * gradient[1]
                       ? channelGradient
                       : gradient;
    }
    std::array<double, 32> pixelVotes{};
    const double orientation = 16 + 8 * std::atan2(gradient[1], gradient[0]) / std::numbers::pi;
    const int lowerBin = static_cast<int>(orientation);
    pixelVotes[lowerBin % 16] = (1 + lowerBin - orientation) * std::hypot(gradient[0], gradient[1]);
    pixelVotes[(lowerBin + 1) % 16] = (orientation - lowerBin) * std::hypot(gradient[0], gradient[1]);

    const auto getLuminance = [&](int dx, int dy) {
        return (getChannel(image, x + dx, y + dy, 0) + 2 * getChannel(image, x + dx, y + dy, 1) +
                getChannel(image, x + dx, y + dy, 2)) /
               4;
    };
    const auto computeDifference = [&](int dx, int dy) { return getLuminance(dx, dy) - getLuminance(-dx, -dy); };
    const std::array differences{computeDifference(2, 0), (computeDifference(1, 1) + computeDifference(2, 2)) / 2,
                                 computeDifference(0, 2), (computeDifference(-1, 1) + computeDifference(-2, 2)) / 2};
    int pattern = 0;
    for (int bit = 0; bit < 4; ++bit) {
        pattern += differences[bit] > 2.55 ? 1 << bit : 0;
    }
    pixelVotes[16 + pattern] = 1;
    return pixelVotes;
}

std::array<double, 33> computeReferenceHistogram(const Image& image, int column, int row) {
    std::array<double, 33> histogram{};
    const auto computeBilinearWeight = [](int pixel, int cell) {
        return std::max(0.0, 1 - std::abs((pixel + 0.5) / kCellSize - cell - 0.5)) / kCellSize;
    };
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const auto pixelVotes = computePixelVotes(image, x, y);
            for (int bin = 0; bin < 32; ++bin) {
                histogram[bin] += computeBilinearWeight(x, column) * computeBilinearWeight(y, row) * pixelVotes[bin];
            }
            const bool isInCell = x / kCellSize == column && y / kCellSize == row;
            histogram[32] += isInCell ? std::max(0.0, getChannel(image, x, y, 0) - getChannel(image, x, y, 1)) /
                                            (255 * kCellSize * kCellSize)
                                      : 0;
        }
    }
    return histogram;
}

double computeReferenceHog(const FeatureMap& histograms, int x, int y, int orientation) {
    const auto computeCellEnergy = [&](int column, int row) {
        const float* cell =
            histograms.at(std::clamp(column, 0, histograms.columns - 1), std::clamp(row, 0, histograms.rows - 1));
        double sum = 0;
        for (int d = 0; d < 8; ++d) {
            sum += std::pow(cell[d] + cell[d + 8], 2);
        }
        return sum;
    };
    double sum = 0;
    for (const auto& [dx, dy] : {std::pair(-1, -1), {-1, 1}, {1, -1}, {1, 1}}) {
        sum += std::min(0.2, histograms.at(x, y)[orientation] /
                                 std::sqrt(0.5 + computeCellEnergy(x, y) + computeCellEnergy(x + dx, y) +
                                           computeCellEnergy(x, y + dy) + computeCellEnergy(x + dx, y + dy)));
    }
    return sum / 2;
}

FeatureMap sampleFeatureMap(Size shape, int depth) {
    Random random("map", shape.width, shape.height);
    FeatureMap map(shape, depth);
    std::ranges::generate(map.values, [&] { return random.sampleNormal(); });
    return map;
}

} // namespace

class FeatureMapTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void histogramsAndHogMatchReference() {
        const Image image = createNoiseImage(7 * kCellSize, 3 * kCellSize);
        forEachInstructionSet([&] {
            const FeatureMap histograms = computeCellHistograms(image, kCellSize);
            const FeatureMap features = computeCellFeatures(histograms);
            for (const auto& [x, y] : {std::pair(0, 0), {3, 1}, {6, 2}}) {
                const auto expected = computeReferenceHistogram(image, x, y);
                VERIFY_NEAR(std::reduce(histograms.at(x, y), histograms.at(x, y) + 16),
                            std::reduce(expected.begin(), expected.begin() + 16), 0.15);
                for (int bin = 0; bin < sizeOf(expected); ++bin) {
                    // The tolerances cover quantisation: angles to within 1 degree, votes to 16 bits.
                    VERIFY_NEAR(histograms.at(x, y)[bin], expected[bin], bin < 16 ? 0.6 : 2e-4);
                    VERIFY_NEAR(features.at(x, y)[bin % 16], computeReferenceHog(histograms, x, y, bin % 16), 1e-4);
                }
            }
        });
    }

    void maximumGradientsDoNotOverflowHistograms() {
        for (int cellSize = 4; cellSize <= 12; cellSize += 2) {
            // Stripes 2 pixels wide: every gradient has magnitude 255, half of them with each sign.
            Image stripes(4 * cellSize, 3 * cellSize);
            for (int i = 0; i < sizeOf(stripes.pixels); ++i) {
                stripes.pixels[i] = i % 4 < 2 ? 0xFF000000U : 0xFFFFFFFFU;
            }
            const FeatureMap histograms = computeCellHistograms(stripes, cellSize);
            VERIFY_NEAR(histograms.at(1, 1)[0] + histograms.at(1, 1)[8], 255, 0.5);
            VERIFY_NEAR(std::reduce(&histograms.at(1, 1)[16], &histograms.at(1, 1)[32]), 1, 1e-3);
            VERIFY_NEAR(histograms.at(1, 1)[39], 1, 1e-4);
        }
    }

    void correlationMatchesReference() {
        QuantizedFeatureMap map({17, 6}, 32);
        setCells(map, 0, 0, sampleFeatureMap(map.shape(), 32).values);
        const FeatureMap filter = sampleFeatureMap({3, 2}, 32);
        forEachInstructionSet([&] {
            for (const int width : {3, 13}) {
                const Matrix scores = correlateFilter(map, QuantizedFilter(filter), 0.5F, 2, 1, {width, 3});
                for (int index = 0; index < 3 * width; ++index) {
                    const FeatureMap window = extractWindow(map, 2 + index % width, 1 + index / width, filter.shape());
                    VERIFY_NEAR(
                        scores.values[index],
                        std::inner_product(window.values.begin(), window.values.end(), filter.values.begin(), 0.5),
                        0.02);
                }
            }
        });
    }

    void whiteningKernelsMatchReference() {
        const FeatureMap window = sampleFeatureMap({3, 2}, 16);
        const FeatureMap triangle = sampleFeatureMap({21, 1}, 16);
        forEachInstructionSet([&] {
            std::vector<float> sums(16);
            addAutocorrelation(window, -1, 1, sums);
            VERIFY_NEAR(sums[9], window.at(1, 0)[9] * window.at(0, 1)[9] + window.at(2, 0)[9] * window.at(1, 1)[9],
                        1e-5);
            std::array<std::array<double, 6>, 2> expected{};
            for (int i = 0, entryIndex = 0; i < 6; ++i) {
                for (int j = 0; j <= i; ++j, ++entryIndex) {
                    expected[0][i] += triangle.at(entryIndex, 0)[13] * window.at(j, 0)[13];
                    expected[1][j] += triangle.at(entryIndex, 0)[13] * window.at(i, 0)[13];
                }
            }
            for (int cell = 0; cell < 12; ++cell) {
                VERIFY_NEAR(multiplyTriangular(triangle, window, cell >= 6).at(cell % 6, 0)[13],
                            expected[cell / 6][cell % 6], 1e-4);
            }
        });
    }

    void biceIsInvariantToContrastNotOrientation() {
        const auto computeBits = [](float contrast, bool isVertical) {
            const FeatureSource source(renderImage(24, 24, [&](Vec2 point) {
                const float grey =
                    0.5F + contrast * std::sin(0.7F * (isVertical ? point.x : point.y) + 0.1F * (point.x + point.y));
                return Colour{grey, grey, grey};
            }));
            const FeatureExtractor& bice =
                *std::ranges::find(getDetectorDescriptors(), "bice", &Descriptor::key)->extractor;
            return source.getSampler(bice).describeRegions(std::array{Box::fromSize(source.size()).toFrame()}).values;
        };
        const auto computeBitOverlap = [](const std::vector<float>& a, const std::vector<float>& b) {
            return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / std::reduce(a.begin(), a.end());
        };
        QVERIFY(computeBitOverlap(computeBits(0.4F, true), computeBits(0.15F, true)) > 0.85);
        QVERIFY(computeBitOverlap(computeBits(0.4F, true), computeBits(0.4F, false)) < 0.2);
    }
};

QTEST_GUILESS_MAIN(FeatureMapTest)
#include "feature_map_test.moc"
