// Parameter recovery tests on synthetic data with known ground truth.

#include "engine/hierarchy/adaptive_patch.h"
#include "engine/hierarchy/bag.h"
#include "engine/hierarchy/image_analysis.h"
#include "engine/hierarchy/relations.h"
#include "engine/hierarchy/selection.h"
#include "engine/hierarchy/texture.h"
#include "engine/io/image_file.h"
#include "engine/numeric/statistics.h"
#include "engine/synthetic/moths.h"
#include "engine/synthetic/painting.h"
#include "tests/support/checks.h"
#include "tests/support/moth_fixtures.h"
#include "tests/support/samples.h"

using namespace partscope;

namespace {

double computeCorrelation(const std::vector<float>& a, const std::vector<float>& b) {
    Moments momentsA;
    Moments momentsB;
    Moments productMoments;
    for (int i = 0; i < sizeOf(a); ++i) {
        momentsA.add(a[i]);
        momentsB.add(b[i]);
        productMoments.add(a[i] * b[i]);
    }
    return (productMoments.mean() - momentsA.mean() * momentsB.mean()) /
           (momentsA.standardDeviation() * momentsB.standardDeviation());
}

constexpr float kPartUnit = 32; // In pixels.

/// A fixed pattern that covers `extent` units at the centre, on a background that differs in each image.
FeatureSource renderPlantedPart(Vec2 extent, int imageIndex) {
    Random partRandom("part");
    Random imageRandom("background", imageIndex);
    const Noise part(partRandom);
    const Noise background(imageRandom);
    const auto computeColour = [&](Vec2 point) {
        const Vec2 p = (1 / kPartUnit) * (point - Vec2{80, 80});
        const Noise& noise = std::abs(p.x) < extent.x / 2 && std::abs(p.y) < extent.y / 2 ? part : background;
        const auto sampleChannel = [&](float offset) { return 255 * noise.sample(4 * p + Vec2{offset, offset}); };
        return Colour{sampleChannel(10), sampleChannel(30), sampleChannel(50)};
    };
    return FeatureSource(createWorkingPyramid(renderImage(160, 160, computeColour), 160 * 160));
}

MothScene drawUnoccludedMoth(int speciesIndex, int sceneIndex) {
    return drawMoth(speciesIndex, sceneIndex, 7, {.occlusion = 0});
}

/// True if `point` is within about two marking radii of `marking`, on either wing.
bool isOnMarking(Vec2 point, const MothScene& scene, Marking marking) {
    return std::ranges::any_of(scene.parts, [&](const MothScene::Part& part) {
        return part.marking == marking && (part.centre - point).length() < 0.12F * scene.mothFrame.radius();
    });
}

/// The scenes have the working size, to within 1%.
bool isPeakOnMarking(const Kde& belief, const MothScene& scene, Marking marking) {
    return isOnMarking(findPeak(belief).frame.centre, scene, marking);
}

/// Covers `marking` with the colour of the wing next to it, which leaves no trace to detect.
MothScene occludeMarking(MothScene scene, Marking marking) {
    const Image original = scene.image;
    const Vec2 wingPoint = scene.mothFrame.toImage({0.58F, -0.26F});
    const auto wingColour = Colour::unpack(original.at(static_cast<int>(wingPoint.x), static_cast<int>(wingPoint.y)));
    scene.image = renderImage(original.width, original.height, [&](Vec2 p) {
        return isOnMarking(p, scene, marking)
                   ? wingColour
                   : Colour::unpack(original.at(static_cast<int>(p.x), static_cast<int>(p.y)));
    });
    return scene;
}

/// The upward beliefs and the marginals.
std::array<std::vector<Kde>, 2> inferBothPasses(const ClassifierModel& model, int graphIndex, const MothScene& scene) {
    const ClassGraph& graph = *model.graphs[graphIndex];
    const ImageFeatures features(scene.image, model.options, model.space);
    const Observation observation{features, model.space, model.options};
    const ImageEvidence evidence(observation, graph);
    const auto beliefs = propagateUp(graph, evidence, model.options.beliefs, makeIndices(graph.nodeCount()));
    return {beliefs, propagateDown(graph, evidence, model.options.beliefs, beliefs)};
}

/// The words with a parent whose upward belief peaks on `marking` in at least 5 of 6 scenes.
std::vector<int> findMarkingWords(const ClassifierModel& model, int graphIndex, int speciesIndex, Marking marking) {
    const ClassGraph& graph = *model.graphs[graphIndex];
    std::vector<int> counts(graph.wordCount);
    for (int sceneIndex = 100; sceneIndex < 106; ++sceneIndex) {
        const MothScene scene = drawUnoccludedMoth(speciesIndex, sceneIndex);
        const std::vector<Kde> beliefs = inferBothPasses(model, graphIndex, scene).front();
        for (auto [count, belief] : std::views::zip(counts, beliefs)) {
            count += isPeakOnMarking(belief, scene, marking) ? 1 : 0;
        }
    }
    return filterIndices(graph.wordCount,
                         [&](int word) { return counts[word] >= 5 && !graph.findParents(word).empty(); });
}

} // namespace

class LearningTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void initTestCase() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0, 4}, 0, 16);
        Observer nullObserver;
        snapshot_ = ClassifierTrainer(readImage).train({openClassFolders(directory.path())}, Workers(), nullObserver);
    }

    void thresholdsMaximiseMutualInformation() {
        Matrix counts(6, 2);
        counts.values = {1, 5, 2, 5, 3, 5, 4, 5, 8, 5, 9, 5};
        // Splitting class 2 from the rest gives 0.64 nats; the next best split, after the first image, gives 0.22.
        QCOMPARE(findBinaryThresholds(counts, {0, 1, 0, 1, 2, 2}), (std::vector{6.F, 5.F}));
    }

    void secondOrderPoolingIsFourthRootAndAdditive() {
        // With the appended constant 0.3, the second-moment matrix is diag(8, 0.5, 0.09).
        Matrix axisPoints(4, 2);
        axisPoints.values = {4, 0, -4, 0, 0, 1, 0, -1};
        const std::array diagonal{8.0, 0.0, 0.5, 0.0, 0.0, 0.09};
        for (int entryIndex = 0; entryIndex < sizeOf(diagonal); ++entryIndex) {
            VERIFY_NEAR(computeSecondOrderPooling(axisPoints)[entryIndex], std::pow(diagonal[entryIndex], 0.25), 2e-3);
        }
        Random random(3);
        const Matrix points = sampleNormalMatrix(random, 50, 6);
        const std::vector<float> weights = sampleNormalMatrix(random, 1, computeTextureSize(6)).values;
        const std::vector<float> contributions = decomposeTextureScore(points, weights);
        VERIFY_NEAR(std::reduce(contributions.begin(), contributions.end()),
                    dot(weights, computeSecondOrderPooling(points)), 5e-3);
    }

    void relationSearchRecoversOffsetInClutter() {
        Random random(1);
        const Vec2 offset{2, -1};
        const auto sampleFrame = [&] {
            return AffineFrame{{random.sampleUniform(0, 200), random.sampleUniform(0, 200)},
                               random.sampleUniform(8, 14) * Mat2::rotation(random.sampleUniform(0, 7))};
        };
        InstancesByImage instances(24);
        for (std::vector<NodeInstance>& imageInstances : instances) {
            const AffineFrame firstFrame = sampleFrame();
            imageInstances = {{2, firstFrame},
                              {5, {firstFrame.toImage(offset + 0.1F * random.sampleNormalPair()), firstFrame.pose}}};
            for (int clutterIndex = 0; clutterIndex < 24; ++clutterIndex) {
                imageInstances.push_back({clutterIndex % 8, sampleFrame()});
            }
            std::ranges::stable_sort(imageInstances, {}, &NodeInstance::nodeIndex);
        }
        const Workers workers(1);
        RelationSearch search(instances, {}, 8, 4, {}, workers);
        while (search.iterate()) {
        }
        const RelationRecord bestRelation = search.selectRelations(&Relation::information).at(0).record;
        const float sign = bestRelation.children[0] == 2 ? 1 : -1;
        QCOMPARE(std::minmax(bestRelation.children[0], bestRelation.children[1]), std::minmax(2, 5));
        QVERIFY(bestRelation.support >= 22);
        VERIFY_NEAR((bestRelation.mixture[bestRelation.componentIndex].mean - sign * offset).length(), 0, 0.1);
    }

    void correlatedPairsExcludeLayoutOfNegatives() {
        const auto createInstances = [](Vec2 thirdPosition) {
            const Mat2 pose = Mat2::scaling(10);
            return InstancesByImage(8, {{0, {{}, pose}}, {1, {{30, 0}, pose}}, {2, {thirdPosition, pose}}});
        };
        const auto pairs = findCorrelatedPairs(createInstances({0, 20}), createInstances({0, -20}), 3, {}, Workers(1));
        QVERIFY(std::ranges::contains(pairs, std::array{0, 2}, &CorrelatedPair::nodes));
        QVERIFY(!std::ranges::contains(pairs, std::array{0, 1}, &CorrelatedPair::nodes));
    }

    void adaptivePatchRecoversPlantedExtents() {
        const ClassifierOptions options;
        for (const Vec2 extent : {Vec2{1, 1}, Vec2{2.5F, 1}, Vec2{1.6F, 4}, Vec2{2.5F, 2.5F}}) {
            const auto sources = mapIndices(12, [&](int imageIndex) { return renderPlantedPart(extent, imageIndex); });
            Random random(1);
            std::vector<PatchInstance> instances;
            std::vector<PatchInstance> otherInstances;
            Matrix samples;
            AppearanceSpace space;
            for (const FeatureSource& source : sources) {
                // The poses have errors, as those from belief propagation do.
                const Mat2 pose =
                    std::exp(0.05F * random.sampleNormal()) * Mat2::rotation(0.05F * random.sampleNormal());
                instances.push_back({&source, {Vec2{80, 80} + random.sampleNormalPair(), kPartUnit * pose}});
                otherInstances.push_back({&source, {Vec2{80, 80} + 25 * random.sampleNormalPair(), kPartUnit * pose}});
                samples.appendRows(
                    space.computeDescriptors(source, findRegions(source.pyramid(), {.randomCount = 200})));
            }
            space.fitProjections(samples);
            const Vec2 size =
                PatchSizeSearch(otherInstances, space, options.patch, Workers()).fitAdaptivePatch(instances).size;
            // Only the largest size of the grid that fits inside the part is in this range.
            VERIFY_NEAR(size.x / extent.x, 0.82, 0.18);
            VERIFY_NEAR(size.y / extent.y, 0.82, 0.18);
        }
    }

    void downwardMessagesLocateOccludedMarkings() {
        const ClassifierModel& model = snapshot_->model;
        // For the upward beliefs, then the marginals.
        std::array<Moments, 2> visible;
        std::array<Moments, 2> occluded;
        for (const auto& [graphIndex, speciesIndex] : {std::pair(0, 0), {1, 4}}) {
            for (const Marking marking : {Marking::Eyespot, Marking::Crescent, Marking::Blaze, Marking::Dots}) {
                const std::vector<int> words = findMarkingWords(model, graphIndex, speciesIndex, marking);
                const auto addTrials = [&](std::array<Moments, 2>& successes, const MothScene& scene) {
                    for (const auto& [moments, beliefs] :
                         std::views::zip(successes, inferBothPasses(model, graphIndex, scene))) {
                        for (const int word : words) {
                            moments.add(isPeakOnMarking(beliefs[word], scene, marking) ? 1 : 0);
                        }
                    }
                };
                for (int sceneIndex = 200; sceneIndex < 208; ++sceneIndex) {
                    const MothScene scene = drawUnoccludedMoth(speciesIndex, sceneIndex);
                    addTrials(visible, scene);
                    addTrials(occluded, occludeMarking(scene, marking));
                }
            }
        }
        qInfo("%.0f trials, upward and downward: visible %.0f%% and %.0f%%, occluded %.0f%% and %.0f%%",
              visible[0].count, 100 * visible[0].mean(), 100 * visible[1].mean(), 100 * occluded[0].mean(),
              100 * occluded[1].mean());
        QVERIFY(visible[0].count >= 64 && visible[1].mean() > visible[0].mean() - 0.1);
        QVERIFY(occluded[0].mean() < 0.2 && occluded[1].mean() > occluded[0].mean() + 0.3);
    }

    void featureSelectionUsesLevels1To3() {
        const std::vector<Feature> features = listFeatures(snapshot_->model.graphs);
        for (int level = 1; level <= 3; ++level) {
            QVERIFY(std::ranges::any_of(snapshot_->model.decision.selectedIndices, [&](int column) {
                return snapshot_->model.getGraph(features[column].node).getLevel(features[column].node.node) == level;
            }));
        }
    }

    void discriminativeNodeHasFixedPositionOnMoth() {
        const auto positions = mapIndices(12, [&](int i) {
            const MothScene scene = drawMoth(0, 100 + i, 7);
            const auto beliefs = inferBothPasses(snapshot_->model, 0, scene).front();
            const Vec2 position =
                scene.mothFrame.toLocal(findPeak(beliefs[snapshot_->findMostDiscriminativeNode(0).node]).frame.centre);
            return Vec2{std::abs(position.x), position.y};
        });
        const Vec2 median{computeQuantile(mapToVector(positions, &Vec2::x), 0.5F),
                          computeQuantile(mapToVector(positions, &Vec2::y), 0.5F)};
        QVERIFY(std::ranges::count_if(positions, [&](Vec2 position) { return (position - median).length() < 0.15F; }) >=
                9);
    }

    void activationsAreInvariantToRotationAndScale() {
        const TemporaryDirectory directory;
        writeMoths(directory.path(), {0, 4}, 0, 16);
        ClassifierRequest request{openClassFolders(directory.path())};
        // Upright patches reduce rotation invariance by design. With them, only the predicted label must be invariant.
        request.options.regions.uprightFraction = 0;
        Observer nullObserver;
        const Classifier classifier(ClassifierTrainer(readImage).train(request, Workers(), nullObserver)->model);
        const Classifier defaultClassifier(snapshot_->model);
        const LinearDecisionModel& decision = classifier.model().decision;
        const auto computeActivations = [&](const Image& image) {
            std::vector<float> values = gatherByIndex(classifier.classify(image).activations, decision.selectedIndices);
            std::ranges::transform(values, decision.means, values.begin(), std::minus());
            return values;
        };
        Moments sameClassCorrelation;
        Moments crossClassCorrelation;
        // Baseline: even a 0.02 rad rotation resamples the random regions, which limits the attainable correlation.
        Moments baselineCorrelation;
        for (int sceneIndex = 100; sceneIndex < 106; ++sceneIndex) {
            const Image image = drawMoth(0, sceneIndex, 7).image;
            const Image rotatedImage = warpImage(image, 0.85F * Mat2::rotation(2.2F));
            sameClassCorrelation.add(computeCorrelation(computeActivations(image), computeActivations(rotatedImage)));
            baselineCorrelation.add(computeCorrelation(computeActivations(image),
                                                       computeActivations(warpImage(image, Mat2::rotation(0.02F)))));
            crossClassCorrelation.add(
                computeCorrelation(computeActivations(image), computeActivations(drawMoth(4, sceneIndex, 7).image)));
            QCOMPARE(defaultClassifier.classify(rotatedImage).label, defaultClassifier.classify(image).label);
        }
        QVERIFY2(sameClassCorrelation.mean() > 0.75 * baselineCorrelation.mean() &&
                     sameClassCorrelation.mean() > crossClassCorrelation.mean() + 0.5,
                 qPrintable(QString("%1 %2 %3")
                                .arg(sameClassCorrelation.mean())
                                .arg(baselineCorrelation.mean())
                                .arg(crossClassCorrelation.mean())));
    }

    void evidenceMapPeaksOnMoth() {
        int onMothCount = 0;
        for (int sceneIndex = 100; sceneIndex < 108; ++sceneIndex) {
            const MothScene scene = drawMoth(4, sceneIndex, 7);
            const Matrix cells = analyseImage(snapshot_->model, scene.image, -1).explanations[0].sumEvidence().cells();
            const auto [row, column] = std::div(argmax(cells.values), cells.columns);
            const Vec2 peak{(column + 0.5F) * scene.image.width / cells.columns,
                            (row + 0.5F) * scene.image.height / cells.rows};
            onMothCount += scene.mothFrame.toLocal(peak).length() < 0.9F ? 1 : 0;
        }
        QVERIFY2(onMothCount >= 7, qPrintable(QString::number(onMothCount)));
    }

    void textureIsKeptOnlyIfItHelps() {
        const Graphs graphs(2, std::make_shared<ClassGraph>(ClassGraph{.wordCount = 4}));
        const std::vector<int> labels = mapIndices(40, [](int i) { return i % 2; });
        // The first 4 columns are word activations, and the last 24 the texture.
        for (const int firstColumn : {0, 36}) {
            Random random(2);
            Matrix activations = sampleNormalMatrix(random, 40, 40);
            for (int i = 0; i < activations.rows; ++i) {
                addScaled(activations.row(i).subspan(firstColumn, 4), 1.5F * labels[i], std::vector(4, 1.F));
            }
            const auto result = trainDecisionModel(graphs, activations, labels, {.textureWeight = 20}, {}, Workers(1));
            QCOMPARE(result.decision.textureMean.empty(), firstColumn == 0);
        }
    }

private:
    std::shared_ptr<const ClassifierSnapshot> snapshot_;
};

QTEST_GUILESS_MAIN(LearningTest)
#include "learning_test.moc"
