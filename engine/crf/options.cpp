#include "engine/crf/options.h"

#include "engine/core/text.h"

#include <format>

namespace partscope {

namespace {

std::string findOptionConflict(const DetectorOptions& options) {
    const std::vector<int> enabledIndices = options.listEnabledDescriptors();
    if (!options.usesTokenProposals() &&
        (enabledIndices.empty() || !getDetectorDescriptors()[enabledIndices.front()].isScanned)) {
        const auto keys = mapToVector(filterToVector(getDetectorDescriptors(), &Descriptor::isScanned),
                                      [](const Descriptor& descriptor) { return "descriptors." + descriptor.key; });
        return std::format("at least one of {} must be on", joinStrings(keys, ", "));
    }
    if (options.scan.cellSize % 2 != 0 || options.blocks.cellSize % 2 != 0 || options.blocks.maxCellSize % 2 != 0) {
        return std::format("scan.cell ({}), blocks.cell ({}) and blocks.max-cell ({}) must be even",
                           options.scan.cellSize, options.blocks.cellSize, options.blocks.maxCellSize);
    }
    return options.scan.depth % 16 != 0 ? std::format("scan.depth ({}) must be 16, 32 or 48", options.scan.depth) : "";
}

} // namespace

OptionTable DetectorOptions::createTable() {
    OptionTable t;
    t.findConflict = [this] { return findOptionConflict(*this); };
    t.presets = {
        {"default", "Adds pretrained descriptors if their weights are installed and cross-validation shows a gain."},
        {"fast", "Handcrafted descriptors only.", {"pretrained.auto=off", "answer.filter-weight=0.5"}},
        {"paper",
         "Zhu, Pan and Chai's descriptors; the CRF alone scores each candidate.",
         {"pretrained.auto=off", "descriptors.colour=off", "descriptors.bice=on", "blocks.cell=8", "blocks.max-cell=8",
          "blocks.context=0", "blocks.surround=off", "blocks.hog=11", "blocks.lbp=16", "blocks.bice=60", "crf.rounds=5",
          "answer.filter-weight=0"}}};
    for (const auto& [descriptor, values] : std::views::zip(getDetectorDescriptors(), descriptors)) {
        t.setStage(descriptor.isScanned || descriptor.extractor->isPretrained() ? Stage::Filters : Stage::Rescorer);
        t.addFlag("descriptors." + descriptor.key, values.enabled, descriptor.name, descriptor.help);
    }
    t.setStage(Stage::Filters);
    t.addFlag("pretrained.auto", pretrained.isAutomatic, "Select automatically",
              "Unless descriptors.pretrained is on, cross-validate whether to use pretrained descriptors, and how.");
    t.addFlag("pretrained.proposals", pretrained.proposesBoxes, "Propose boxes",
              "With descriptors.pretrained, tokens propose the candidates instead of the scanning filters.");
    t.addNumber("pretrained.tokens", pretrained.tokenCount, 64, 2304, "Tokens per image",
                "Every image is resized to about this many patches of the transformer.");
    t.setStage(Stage::Rescorer);
    t.addNumber("pretrained.weight", pretrained.nodeWeight, 0, 1, "Node weight",
                "Prior weight of each node's pretrained SVM; its handcrafted SVM has 1 - weight.");
    t.setStage(Stage::Filters);
    t.addNumber("scan.cell", scan.cellSize, 4, 12, "Cell size",
                "Cell size of the scanning filters, in pixels; must be even.");
    t.addNumber("scan.cells", scan.cellCount, 16, 160, "Cells per filter",
                "Approximate cell count of a filter; lower for small objects.");
    t.addNumber("scan.depth", scan.depth, 16, 48, "Channels per cell", "Principal components per cell: 16, 32 or 48.");
    t.addNumber("scan.levels", scan.levelsPerOctave, 1, 12, "Scales per octave",
                "Pyramid levels per doubling of the object size.");
    t.addNumber("scan.components", scan.maxComponentCount, 1, 6, "Filters per class",
                "Maximum number of filters per class, with different aspect ratios.");
    t.addNumber("scan.rounds", scan.roundCount, 0, 8, "Mining rounds",
                "Rounds of hard-negative mining; 0 keeps the initial LDA filters.");
    t.addNumber("scan.ridge", scan.ridgePenalty, 0.001F, 100, "Whitening ridge",
                "Added to the diagonal of the background covariance, whose mean variance is 1.");
    t.addNumber("scan.cost", scan.cost, 0.01F, 100, "Filter cost", "The C parameter of the filter SVMs.");
    t.addNumber("scan.candidates", scan.candidateCount, 1, 2000, "Candidates",
                "Low-confidence candidates per image, divided among the classes; all high-confidence ones are added.");
    t.addNumber("scan.candidates-a-class", scan.candidatesPerClass, 0, 200, "Candidates per class",
                "Additional low-confidence candidates per class.");

    t.addNumber("samples.copies", samples.copyCount, 1, 32, "Copies per box",
                "Maximum number of translated, scaled and rotated copies of a labelled box.");
    t.addFlag("samples.mirror", samples.shouldMirror, "Mirror", "Flip half of the copies horizontally.");
    t.addNumber("samples.windows", samples.maxWindowCount, 200, 30'000, "Training windows",
                "Maximum training windows per class for the CRF and its SVMs; lower for small datasets.");

    t.setStage(Stage::Rescorer);
    t.addNumber("blocks.cell", blocks.cellSize, 4, 12, "Cell size",
                "Cell size of the CRF window, in pixels; must be even.");
    t.addNumber("blocks.max-cell", blocks.maxCellSize, 4, 12, "Maximum cell size",
                "Replaces a smaller cell size for large objects that vary in size; must be even.");
    t.addNumber("blocks.cells", blocks.cellCount, 32, 256, "Cells per window",
                "Approximate cell count of the CRF window, which has the median aspect ratio.");
    t.addNumber("blocks.context", blocks.contextFraction, 0, 1, "Context",
                "Extra width and height of the window, as a fraction of the box size.");
    t.addFlag("blocks.hierarchy", blocks.isHierarchical, "Hierarchy",
              "Add semi-local and global blocks; off uses the finest level only.");
    t.addFlag("blocks.surround", blocks.hasSurround, "Surround", "Add a node for the scene around the window.");
    t.addChoice("blocks.order", blocks.order, {"map-then-pca", "pca-then-map"}, "Chi-squared map",
                "Apply the chi-squared feature map before or after PCA.");
    for (const auto& [descriptor, values] : std::views::zip(getDetectorDescriptors(), descriptors)) {
        t.addNumber("blocks." + descriptor.key, values.componentCount, 1, std::min(descriptor.channelCount, 128),
                    descriptor.name + " components",
                    std::format("Principal components of a {}'s {}.",
                                descriptor.extractor->isDense() ? "cell" : "block", descriptor.name));
    }

    t.addNumber("whole.sharpness", svms.gamma, 0.05F, 10, "Kernel sharpness",
                "In each node's SVM, the kernel value of two unrelated windows is exp(-sharpness).");
    t.addNumber("whole.cost", svms.cost, 0.01F, 1000, "Node cost", "The C parameter of each node's SVM.");
    t.addNumber("whole.geometry", svms.geometryWeight, 0, 2, "Geometry weight",
                "Weight of the box's shape relative to the appearance features.");
    t.addNumber("whole.components", svms.globalComponentCount, 0, 2000, "Global components",
                "Dimensions of the global node's kernel; 0 disables PCA.");
    t.addFlag("crf.local-nodes", crf.hasLocalNodes, "Local nodes",
              "Add nodes for overlapping regions of the window; off leaves the global node alone.");
    t.addNumber("crf.components", svms.localComponentCount, 0, 512, "Local components",
                "Dimensions of each other node's kernel; 0 disables PCA.");
    t.addNumber("crf.rounds", crf.roundCount, 0, 12, "Topology rounds",
                "Rounds of testing new edges; 0 keeps only the edges to the global node.");
    t.addNumber("crf.sparsity", crf.sparsity, 0.01F, 1000, "Edge sparsity", "Strength of the L1 prior on the edges.");

    t.addNumber("answer.filter-weight", postprocessing.filterWeight, -1, 1, "Filter weight",
                "Weight of the first stage in the final score; the CRF has 1 - weight. A negative value selects 0.5, "
                "or 0.7 for token proposals.");

    // The filters of each round are evaluated after NMS, and their candidates are regressed.
    t.setStage(Stage::Filters);
    t.addNumber("answer.overlap", postprocessing.nmsIou, 0.05F, 1, "NMS IoU",
                "The IoU above which a higher-scoring box of the same class suppresses another.");
    t.addNumber("answer.inside", postprocessing.nmsContainment, 0.3F, 1, "NMS containment",
                "Also suppress if more than this fraction of one box lies inside the other.");
    t.addFlag("answer.regress", postprocessing.shouldRegress, "Box regression",
              "Refine each box of the scanning filters by regression on its features.");
    return t;
}

} // namespace partscope
