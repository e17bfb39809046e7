#include "engine/features/extractor_registry.h"
#include "engine/features/handcrafted/patch.h"
#include "engine/features/handcrafted/regions.h"
#include "engine/numeric/dot_products.h"
#include "engine/synthetic/moths.h"
#include "tests/support/checks.h"
#include "tests/support/samples.h"

using namespace partscope;

class RegionsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void patchInterpolatesLinearRampExactly() {
        const ImagePyramid pyramid = createWorkingPyramid(
            renderImage(200, 200, [](Vec2 p) { return Colour{p.x - 0.5F, p.y - 0.5F, 9}; }), 200 * 200);
        forEachInstructionSet([&] {
            const AffineFrame frame{{90, 110}, 6 * Mat2::rotation(0.7F)};
            const Patch patch(pyramid, frame, 13);
            for (int i = 0; i < 13 * 13; ++i) {
                const auto [row, column] = std::div(i, 13);
                const Vec2 point = frame.toImage({(2 * column + 1) / 13.F - 1, (2 * row + 1) / 13.F - 1});
                VERIFY_NEAR(patch.red[i], point.x - 0.5, 0.05);
                VERIFY_NEAR(patch.green[i], point.y - 0.5, 0.05);
            }
        });
    }

    void detectorsRecoverSyntheticEllipse_data() {
        QTest::addColumn<int>("detectorIndex");
        QTest::addColumn<double>("elongation");
        QTest::newRow("MSER") << 0 << 1.8;
        QTest::newRow("Hessian-Laplace") << 1 << 1.0;
        // Affine shape adaptation underestimates the true elongation of 1.8.
        QTest::newRow("Hessian-Affine") << 2 << 1.5;
    }
    void detectorsRecoverSyntheticEllipse() {
        QFETCH(int, detectorIndex);
        QFETCH(double, elongation);
        const AffineFrame ellipse{{120, 90}, Mat2::rotation(0.5F) * Mat2::diagonal(18, 10)};
        const auto computeColour = [&](Vec2 p) {
            return interpolateColour({30, 30, 30}, {220, 220, 220},
                                     std::clamp(6 * ellipse.toLocal(p).length() - 5.5F, 0.F, 1.F));
        };
        const ImagePyramid pyramid = createWorkingPyramid(renderImage(240, 200, computeColour), 240 * 200);
        const auto regions = findRegions(
            pyramid, {detectorIndex == 0 ? 50 : 0, detectorIndex == 1 ? 50 : 0, detectorIndex == 2 ? 50 : 0, 0});
        const AffineFrame nearestRegion = std::ranges::min(
            regions, {}, [&](const AffineFrame& region) { return (region.centre - ellipse.centre).length(); });
        VERIFY_NEAR((nearestRegion.centre - ellipse.centre).length(), 0, 1.5);
        const Mat2 toRegion = nearestRegion.pose.inverse() * Mat2::rotation(0.5F);
        VERIFY_NEAR(toRegion.yAxis().length() / toRegion.xAxis().length(), elongation, 0.25);
    }

    void descriptorsAreInvariantToRegionPose() {
        const MothScene scene = drawMoth(0, 0, 0);
        const Mat2 transform = 1.3F * Mat2::rotation(1.1F);
        const Vec2 centre{scene.image.width / 2.F, scene.image.height / 2.F};
        const ImagePyramid originalPyramid = createWorkingPyramid(scene.image, sizeOf(scene.image.pixels));
        const ImagePyramid warpedPyramid =
            createWorkingPyramid(warpImage(scene.image, transform), sizeOf(scene.image.pixels));
        const auto computeSift = [](const ImagePyramid& pyramid, const AffineFrame& frame) {
            Matrix descriptor = getClassifierExtractors()
                                    .front()
                                    ->createSampler(pyramid)
                                    ->describeRegions(std::array{frame})
                                    .sliceColumns(0, 128);
            normalise(descriptor.row(0));
            return descriptor.values;
        };
        const AffineFrame frame{centre + Vec2{20, -10}, Mat2::scaling(24)};
        const Vec2 warpedCentre = centre + transform * (frame.centre - centre);
        forEachInstructionSet([&] {
            QVERIFY(dot(computeSift(originalPyramid, frame),
                        computeSift(warpedPyramid, {warpedCentre, transform * frame.pose})) > 0.98);
            QVERIFY(dot(computeSift(originalPyramid, frame), computeSift(warpedPyramid, {warpedCentre, frame.pose})) <
                    0.9);
        });
    }

    void degenerateImagesYieldFiniteDescriptors() {
        for (const Image& image : {Image(1, 1), Image(3000, 2), Image(64, 64)}) {
            const ImagePyramid pyramid = createWorkingPyramid(image, 20'000);
            const auto regions = findRegions(pyramid, {100, 100, 100, 100});
            QVERIFY(!regions.empty());
            QVERIFY(std::ranges::all_of(
                getClassifierExtractors().front()->createSampler(pyramid)->describeRegions(regions).values,
                [](float v) { return std::isfinite(v); }));
        }
    }
};

QTEST_GUILESS_MAIN(RegionsTest)
#include "regions_test.moc"
