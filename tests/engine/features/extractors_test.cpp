#include "engine/core/workers.h"
#include "engine/features/extractor_registry.h"
#include "engine/synthetic/moths.h"
#include "tests/support/checks.h"

#include <set>

using namespace partscope;

class ExtractorsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void samplersReturnDeclaredChannels() {
        const FeatureSource source(drawMoth(0, 0, 0).image);
        const SamplingGrid grid{{8, 16}, 6, Box{40, 20, 120, 180}.toFrame()};
        std::set extractors(std::from_range, getClassifierExtractors());
        extractors.insert_range(mapToVector(getDetectorDescriptors(), &Descriptor::extractor));
        // The registered instance has no weights.
        std::erase_if(extractors, [](const auto& extractor) { return extractor->isPretrained(); });
        for (const auto& extractor : extractors) {
            const FeatureSampler& sampler = source.getSampler(*extractor);
            QCOMPARE(sampler.describeRegions(std::array{*grid.region}).columns, extractor->channelCount());
            const std::vector<FeatureMap> levels = sampler.sampleGrid(grid, 3);
            QVERIFY(levels.size() == 3 && levels[2].shape() == Size(2, 4) &&
                    levels[2].depth == extractor->channelCount());
            int rowCount = 0;
            sampler.streamFeatureMap(grid, [&](int firstRow, const FeatureMap& band) {
                QVERIFY(firstRow == rowCount && band.columns == 8 && band.depth == extractor->channelCount());
                rowCount += band.rows;
            });
            QCOMPARE(rowCount, 16);
        }
    }

    void defaultGridDescribesEachCell() {
        const FeatureSource source(drawMoth(0, 0, 0).image);
        const FeatureSampler& sampler = source.getSampler(*getClassifierExtractors().front());
        const FeatureMap map = sampler.sampleGrid({{4, 2}, 8, Box{40, 20, 168, 84}.toFrame()}, 1).front();
        const Matrix expected = sampler.describeRegions(std::array{Box{104, 52, 136, 84}.toFrame()});
        for (int channel = 0; channel < map.depth; ++channel) {
            VERIFY_NEAR(map.at(2, 1)[channel], expected(0, channel), 1e-4);
        }
    }

    /// An expensive extractor computes its map in createSampler().
    void sourceCreatesEachSamplerOnce() {
        struct CountingExtractor : FeatureExtractor {
            using FeatureExtractor::FeatureExtractor;
            std::unique_ptr<FeatureSampler> createSampler(const ImagePyramid& pyramid) const override {
                ++samplerCount;
                return getScannedExtractor().createSampler(pyramid);
            }
            mutable int samplerCount = 0;
        };
        const CountingExtractor extractor("counting", {});
        const FeatureSource source(Image(8, 8));
        QCOMPARE(extractor.samplerCount, 0);
        Workers(2).forEach(10, [&](int) { FeatureSource(source).getSampler(extractor); });
        QCOMPARE(extractor.samplerCount, 1);
    }
};

QTEST_GUILESS_MAIN(ExtractorsTest)
#include "extractors_test.moc"
