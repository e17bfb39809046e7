#include "engine/io/detector_migration.h"

#include "engine/io/detector_archive.h"

namespace partscope {

namespace format3 {

/// The projections of the first descriptors are always stored. Those of later ones follow the model if enabled.
constexpr int kFixedDescriptorCount = 4;

/// The options that only these formats have.
struct Options {
    bool hasWholeWindowSvm = true;
    float wholeWindowWeight = 0.6F;
    bool isHybridSummed = false;
    bool areEdgesOnDescriptors = false;
    /// Affect only training.
    float blockPenalty = 2;
    bool isRefined = false;
};

struct Crf {
    std::vector<float> blockWeights;
    std::vector<float> blockBiases;
    CrfModel model;
};

struct WholeWindowModel {
    Matrix landmarks;
    /// One row per class, then 4 regression rows.
    Matrix duals;
    Projection subspace;
};

struct SecondStage {
    WindowFeatureSpace space{.shouldClipRegions = false};
    std::shared_ptr<WholeWindowModel> wholeWindow;
    std::vector<Crf> crfs;
};

struct Model {
    DetectorModel model;
    Options options;
    std::shared_ptr<SecondStage> secondStage;
};

void serialize(auto& archive, Crf& crf) {
    archive(crf.blockWeights, crf.blockBiases, crf.model.w, crf.model.edges);
}

void serialize(auto& archive, WholeWindowModel& model) {
    archive(model.landmarks, model.duals);
    if (getFormatVersion(archive) >= 2) {
        archive(model.subspace);
    }
}

void serialize(auto& archive, SecondStage& stage) {
    WindowFeatureSpace& space = stage.space;
    float sizeWeight = 0;
    archive(space.gridSize.width, space.gridSize.height, space.contextFraction, sizeWeight);
    space.geometryWeights = {{{sizeWeight, 0, -sizeWeight}, {0, sizeWeight, -sizeWeight}}};
    for (Projection& projection : std::span(space.projections).first(kFixedDescriptorCount)) {
        archive(projection);
    }
    archive(space.scale, stage.wholeWindow, stage.crfs);
}

void serialize(auto& archive, Model& stored) {
    auto& [model, options, secondStage] = stored;
    OptionTable table = model.options.createTable();
    table.addFlag("whole.on", options.hasWholeWindowSvm, "", "");
    table.addNumber("answer.whole-weight", options.wholeWindowWeight, 0, 1, "", "");
    table.addChoice("crf.hybrid", options.isHybridSummed, {"weighted", "summed"}, "", "");
    table.addChoice("crf.edge-input", options.areEdgesOnDescriptors, {"svm-outputs", "descriptors"}, "", "");
    table.addNumber("blocks.penalty", options.blockPenalty, 0.01F, 1000, "", "");
    table.addFlag("crf.refine", options.isRefined, "", "");
    serializeOptions(archive, table);
    archive(model.classes, model.cellProjection, model.filters, secondStage, model.calibration.slope,
            model.calibration.intercept, model.calibration.threshold, model.trainingImages);
    for (const int d : model.options.listEnabledDescriptors()) {
        if (d >= kFixedDescriptorCount && secondStage) {
            archive(secondStage->space.projections[d]);
        }
    }
    if (getFormatVersion(archive) < 2) {
        model.options.svms.globalComponentCount = 0;
        model.options.scan.candidatesPerClass = 0;
    }
    model.sharedCandidateLimit =
        model.options.scan.candidateCount + model.options.scan.candidatesPerClass * sizeOf(model.classes);
    if (secondStage) {
        secondStage->space.cellSize = model.options.blocks.cellSize;
    }
}

/// Converts the second stage of a Model.
class Converter {
public:
    explicit Converter(const Model& stored)
        : options_(stored.options), stage_(*stored.secondStage),
          layout_(stage_.space.createLayout(stored.model.options)),
          descriptorCount_(sizeOf(stored.model.options.listEnabledDescriptors())), rescorer_{stage_.space} {
        for (int level = 0; level < layout_.levelCount; ++level) {
            addNodes(level);
        }
        rescorer_.marginPerLogOdds *= 1 - stored.model.options.postprocessing.filterWeight;
    }

    Rescorer convertStage(int classCount) && {
        if (options_.hasWholeWindowSvm) {
            addWholeWindowModel(classCount);
        }
        REQUIRE_RANGE(stage_.crfs.size(), 0, classCount);
        for (const Crf& crf : stage_.crfs) {
            addCrf(crf);
        }
        rescorer_.kernels = std::make_shared<KernelModels>(std::move(kernels_));
        return std::move(rescorer_);
    }

private:
    /// A weighted sum of a node's stored inputs, as a function of its features.
    struct AffineTerm {
        std::vector<float> featureWeights;
        float blockBias = 0;
        /// The weights of the whole-window margin, if the node has that input, and of the constant.
        std::vector<float> otherWeights;
    };

    /// A node merges 2 x 2 blocks of one level. Local nodes tile the window; semi-local nodes overlap.
    void addNodes(int level) {
        const auto blockIndices =
            filterIndices(sizeOf(layout_.blocks), [&](int b) { return layout_.blocks[b].level == level; });
        const int columnCount = std::ranges::count_if(blockIndices, [&](int b) { return layout_.blocks[b].y == 0; });
        const int rowCount = sizeOf(blockIndices) / columnCount;
        const Size shape{std::min(2, columnCount), std::min(2, rowCount)};
        const int stride = level == 0 ? 2 : 1;
        for (int y = 0; y + shape.height <= rowCount; y += stride) {
            for (int x = 0; x + shape.width <= columnCount; x += stride) {
                addNode(mapIndices(shape.width * shape.height, [&](int i) {
                    return blockIndices[(y + i / shape.width) * columnCount + x + i % shape.width];
                }));
            }
        }
    }

    void addNode(const std::vector<int>& blockIndices) {
        const BlockLayout::Block& corner = layout_.blocks[blockIndices.front()];
        const Box first = layout_.getBlockBounds(corner);
        const Box last = layout_.getBlockBounds(layout_.blocks[blockIndices.back()]);
        rescorer_.nodes.push_back({corner.level, Box{first.x0, first.y0, last.x1, last.y1}.intersected(Size{1, 1})});
        const auto isInNode = [&](int f) {
            return std::ranges::contains(blockIndices, layout_.features[f].blockIndex);
        };
        featureIndices_.push_back(filterIndices(sizeOf(layout_.features), isInNode));
        kernels_.subspaces.emplace_back(
            mapToVector(featureIndices_.back(),
                        [&](int f) { return ColumnRange{layout_.features[f].offset, layout_.features[f].length}; }),
            Projection());
    }

    void addWholeWindowModel(int classCount) {
        const auto& [landmarks, duals, subspace] = *stage_.wholeWindow;
        kernels_.subspaces.emplace_back(
            std::vector{ColumnRange{0, layout_.length + WindowFeatureSpace::kGeometryLength}}, subspace);
        REQUIRE_EQUAL(duals.rows, classCount + sizeOf(BoxDelta()));
        REQUIRE_EQUAL(duals.columns, landmarks.rows);
        kernels_.boxRegressors.push_back({makeIndices(classCount), sizeOf(featureIndices_),
                                          createWholeWindowMachine(classCount, sizeOf(BoxDelta()), 0)});
        // The score is the mean log odds of the top level, which an isolated node for the whole-window SVM joins.
        const int topLevel = rescorer_.nodes.back().level;
        const float topCount = std::ranges::count(rescorer_.nodes, topLevel, &CrfNode::level);
        const float crfWeight = std::max(1 - options_.wholeWindowWeight, 1e-4F);
        rescorer_.nodes.push_back({topLevel, {0, 0, 1, 1}});
        rescorer_.marginPerLogOdds *= crfWeight * (topCount + 1) / topCount;
        wholeWindowField_ = topCount * Rescorer::kLogOddsPerMargin / 2 * options_.wholeWindowWeight / crfWeight;
    }

    KernelMachine createWholeWindowMachine(int firstRow, int rowCount, float bias) const {
        const WholeWindowModel& model = *stage_.wholeWindow;
        return KernelMachine::fromDuals(KernelMachine::Kernel::Gaussian, model.landmarks,
                                        model.duals.sliceRows(firstRow, rowCount), std::vector(rowCount, bias));
    }

    bool hasWholeWindowInput(int nodeIndex) const {
        return options_.hasWholeWindowSvm && rescorer_.nodes[nodeIndex].level == BlockLayout::kLevelCount - 1;
    }

    int countInputs(int nodeIndex, bool isOnDescriptors) const {
        const int blockInputCount =
            sizeOf(featureIndices_[nodeIndex]) / (options_.isHybridSummed ? descriptorCount_ : 1);
        return 1 + (isOnDescriptors ? kernels_.subspaces[nodeIndex].columnCount()
                                    : blockInputCount + (hasWholeWindowInput(nodeIndex) ? 1 : 0));
    }

    AffineTerm convertWeights(const Crf& crf, int nodeIndex, std::span<const float> weights,
                              bool isOnDescriptors) const {
        // The factors by which the stored CRFs scale their inputs.
        const float blockGain = options_.hasWholeWindowSvm ? 0.15F : 1;
        constexpr float kWholeWindowGain = 3;
        AffineTerm term{std::vector<float>(kernels_.subspaces[nodeIndex].columnCount())};
        for (int column = 0; const auto [i, f] : std::views::enumerate(featureIndices_[nodeIndex])) {
            const BlockLayout::BlockFeature& feature = layout_.features[f];
            const auto target = std::span(term.featureWeights).subspan(column, feature.length);
            if (isOnDescriptors) {
                addScaled(target, 1 / (stage_.space.scale * std::sqrt(1.F * feature.length)), weights.subspan(column));
            } else {
                const float weight = blockGain * weights[options_.isHybridSummed ? i / descriptorCount_ : i];
                addScaled(target, weight, std::span(crf.blockWeights).subspan(feature.offset));
                term.blockBias += weight * crf.blockBiases[f];
            }
            column += feature.length;
        }
        if (hasWholeWindowInput(nodeIndex)) {
            term.otherWeights.push_back(isOnDescriptors ? 0 : kWholeWindowGain * weights[weights.size() - 2]);
        }
        term.otherWeights.push_back(weights.back());
        return term;
    }

    static KernelMachine createLinearMachine(const std::vector<AffineTerm>& terms) {
        Matrix landmarks;
        Matrix duals(sizeOf(terms), sizeOf(terms));
        for (const auto& [t, term] : std::views::enumerate(terms)) {
            landmarks.appendRow(term.featureWeights);
            duals(t, t) = 1;
        }
        return KernelMachine::fromDuals(KernelMachine::Kernel::Linear, landmarks, duals,
                                        mapToVector(terms, &AffineTerm::blockBias));
    }

    /// Per node: the unary term, then one term for each label pair of each incident edge.
    std::vector<std::vector<AffineTerm>> listTerms(const Crf& crf) const {
        const int nodeCount = sizeOf(featureIndices_);
        const auto pairwiseCounts =
            mapIndices(nodeCount, [&](int n) { return countInputs(n, options_.areEdgesOnDescriptors); });
        validateCrf(crf.model, mapIndices(nodeCount, [&](int n) { return countInputs(n, false); }), pairwiseCounts);
        REQUIRE_EQUAL(crf.blockWeights.size(), layout_.length);
        REQUIRE_EQUAL(crf.blockBiases.size(), layout_.features.size());
        auto terms =
            mapIndices(nodeCount, [&](int n) { return std::vector{convertWeights(crf, n, crf.model.w[n], false)}; });
        for (const Edge& edge : crf.model.edges) {
            for (int labelPair = 0; labelPair < edge.e.rows; ++labelPair) {
                const auto [m, n] = edge.nodeIndices;
                terms[m].push_back(convertWeights(crf, m, edge.e.row(labelPair).first(pairwiseCounts[m]),
                                                  options_.areEdgesOnDescriptors));
                terms[n].push_back(convertWeights(crf, n, edge.e.row(labelPair).last(pairwiseCounts[n]),
                                                  options_.areEdgesOnDescriptors));
            }
        }
        return terms;
    }

    void addCrf(const Crf& stored) {
        const int classIndex = sizeOf(rescorer_.crfs);
        CrfModel& crf = rescorer_.crfs.emplace_back();
        std::vector<NodeSvm>& svms = kernels_.nodeSvms.emplace_back();
        if (stored.model.w.empty()) {
            return;
        }
        const auto terms = listTerms(stored);
        std::vector<int> usedCounts(terms.size());
        const auto selectNextTerm = [&](int n) {
            std::vector<float> weights(terms[n].size());
            weights[usedCounts[n]] = 1;
            weights.append_range(terms[n][usedCounts[n]++].otherWeights);
            return weights;
        };
        for (int n = 0; n < sizeOf(terms); ++n) {
            svms.push_back({n, n, createLinearMachine(terms[n])});
            crf.w.push_back(selectNextTerm(n));
        }
        for (const Edge& storedEdge : stored.model.edges) {
            Edge& edge = crf.edges.emplace_back(storedEdge.nodeIndices);
            for (int labelPair = 0; labelPair < storedEdge.e.rows; ++labelPair) {
                std::vector<float> weights = selectNextTerm(edge.nodeIndices[0]);
                weights.append_range(selectNextTerm(edge.nodeIndices[1]));
                edge.e.appendRow(weights);
            }
        }
        if (options_.hasWholeWindowSvm) {
            const KernelMachine machine = createWholeWindowMachine(classIndex, 1, -1);
            for (int n = sizeOf(terms) - (hasWholeWindowInput(sizeOf(terms) - 1) ? 1 : 0); n <= sizeOf(terms); ++n) {
                svms.push_back({n, sizeOf(terms), machine});
            }
            crf.w.push_back({wholeWindowField_, 0});
        }
    }

    const Options& options_;
    const SecondStage& stage_;
    BlockLayout layout_;
    int descriptorCount_;
    Rescorer rescorer_;
    KernelModels kernels_;
    /// Per stored node, indices into `layout_.features`.
    std::vector<std::vector<int>> featureIndices_;

    /// The unary weight of the whole-window margin that reproduces its term of the stored score.
    float wholeWindowField_ = 0;
};

} // namespace format3

DetectorModel migrateDetectorModel(std::string bytes, std::uint32_t version, const std::filesystem::path& file,
                                   const std::function<void(const DetectorModel&)>& validate) {
    const auto convertAndValidate = [&](format3::Model& stored) {
        DetectorModel& model = stored.model;
        validateOptions(model.options);
        if (stored.secondStage) {
            validateFeatureSpace(stored.secondStage->space, model);
            REQUIRE_TRUE(stored.secondStage->wholeWindow != nullptr);
            model.rescorer = std::make_shared<Rescorer>(format3::Converter(stored).convertStage(sizeOf(model.classes)));
        }
        validate(model);
    };
    return fromBytes<format3::Model>(std::move(bytes), version, file, convertAndValidate).model;
}

} // namespace partscope
