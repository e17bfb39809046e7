#include "engine/hierarchy/options.h"

#include <format>

namespace partscope {

namespace {

std::vector<Preset> listClassifierPresets() {
    const auto extend = [](Assignments base, const Assignments& changes) {
        base.append_range(changes);
        return base;
    };
    const Assignments paperRegions{"regions.mser=300",   "regions.hessian-laplace=300", "regions.hessian-affine=300",
                                   "regions.random=300", "regions.on-edges=off",        "regions.upright=0"};
    const Assignments paperFeatures =
        extend(paperRegions, {"pretrained.auto=off", "appearance.descriptor=hsv-cone", "appearance.match=mahalanobis"});
    const Assignments paperGraph =
        extend(paperFeatures, {"codebook.words=94", "graph.levels=5", "graph.nodes=16", "graph.nearest=0.8",
                               "graph.farthest=4", "graph.images=64", "graph.negatives=0", "patch.largest=2",
                               "patch.steps=10", "patch.axis=gradient", "patch.relative=off"});
    const Assignments paper =
        extend(paperGraph, {"beliefs.kernels=200", "beliefs.bandwidth=neighbours", "beliefs.outlier=0.1",
                            "beliefs.pose=0", "beliefs.downward=on", "beliefs.occlusion=0", "beliefs.patches=8",
                            "svm.keep=0", "svm.select-compounds=on", "svm.compound-floor=-24",
                            "svm.compound-weight=0.5", "svm.shares=off", "svm.texture-weight=0"});
    const Assignments bag = extend(paper, {"regions.mser=0", "regions.hessian-laplace=0", "regions.hessian-affine=0",
                                           "regions.random=2000", "svm.features=counts"});
    return {
        {"default", "Uses pretrained descriptors if their weights are installed and cross-validation shows a gain."},
        {"fast", "Handcrafted descriptors only.", {"pretrained.auto=off", "codebook.words=400"}},
        {"paper", "Scalzo and Piater's hierarchy, their H+.", paper},
        {"paper-fixed", "Their H-: the same with a fixed patch size.",
         extend(paper, {"patch.smallest=1", "patch.largest=1", "patch.steps=1"})},
        {"bag-adaptive", "Their B+: a bag of features, with the hierarchy's adaptive patches among its words.", bag},
        {"bag", "Their B-: word counts over random patches, with no geometry.", extend(bag, {"graph.levels=1"})}};
}

std::string findOptionConflict(const ClassifierOptions& options) {
    const auto& [regions, appearance, pretrained, codebook, graph, patch, beliefs, svm] = options;
    if (regions.mserCount + regions.hessianLaplaceCount + regions.hessianAffineCount + regions.randomCount == 0) {
        return "all region detectors are disabled: set regions.mser, regions.hessian-laplace, regions.hessian-affine "
               "or regions.random above 0";
    }
    if (options.usesPretrained() &&
        (appearance.metric != SimilarityMetric::Cosine || svm.encoding == FeatureEncoding::Counts)) {
        return "appearance.descriptor=pretrained requires appearance.match=cosine and svm.features=activations";
    }
    if (graph.minDistance >= graph.maxDistance) {
        return std::format("graph.nearest ({}) must be less than graph.farthest ({})", graph.minDistance,
                           graph.maxDistance);
    }
    return patch.minSize > patch.maxSize
               ? std::format("patch.smallest ({}) must not exceed patch.largest ({})", patch.minSize, patch.maxSize)
               : "";
}

} // namespace

OptionTable ClassifierOptions::createTable() {
    OptionTable t;
    t.presets = listClassifierPresets();
    t.findConflict = [this] { return findOptionConflict(*this); };
    t.setStage(Stage::Features);
    t.addNumber("regions.mser", regions.mserCount, 0, 3000, "MSER regions",
                "Maximum number of maximally stable extremal regions per image.");
    t.addNumber("regions.hessian-laplace", regions.hessianLaplaceCount, 0, 3000, "Hessian-Laplace regions",
                "Maximum number of circular blobs per image.");
    t.addNumber("regions.hessian-affine", regions.hessianAffineCount, 0, 3000, "Hessian-Affine regions",
                "Maximum number of elliptical blobs per image.");
    t.addNumber("regions.random", regions.randomCount, 0, 6000, "Random patches",
                "Number of random patches per image.");
    t.addFlag("regions.on-edges", regions.shouldSampleByContrast, "Random patches on edges",
              "Sample random patches in high-contrast areas.");
    t.addNumber("regions.upright", regions.uprightFraction, 0, 1, "Upright patches",
                "Fraction of the random patches that are not rotated to their gradient orientation.");

    t.addNumber("appearance.pixels", appearance.pixelCount, 10'000, 400'000, "Working size",
                "Every image is resized to this many pixels.");
    t.addChoice(
        "appearance.descriptor", appearance.extractorIndex,
        mapToVector(getClassifierExtractors(), &FeatureExtractor::key), "Descriptor",
        "RootSIFT with colour cells; 13 x 13 pixels in HSV; or pretrained tokens, which replace the region detectors.");
    t.addChoice("appearance.match", appearance.metric, {"cosine", "mahalanobis"}, "Similarity metric",
                "Cosine after half-whitened PCA, or the Mahalanobis distance with diagonal variances.");
    t.addFlag("appearance.whiten", appearance.isWhitened, "Whitening",
              "Whiten descriptors and normalise their length before the Mahalanobis distance.");

    t.addFlag("pretrained.auto", pretrained.isAutomatic, "Select automatically",
              "Cross-validate whether pretrained tokens should replace the default descriptor.");
    t.addNumber("pretrained.tokens", pretrained.tokenCount, 64, 2304, "Tokens per image",
                "Every image is resized to about this many patches of the transformer.");

    t.setStage(Stage::Codebook);
    t.addNumber("codebook.words", codebook.wordCount, -1, 1000, "Words per class",
                "Number of k-means clusters. 0 selects it by BIC; -1 is 400, or 24 for pretrained descriptors.");
    t.addNumber("codebook.images", codebook.maxImageCount, 1, 64, "Images per codebook",
                "Maximum number of images used to learn a class's words. The SVM is trained on all images.");
    t.addNumber("codebook.samples", codebook.sampleCount, 100, 50'000, "K-means samples",
                "Number of regions per class that k-means clusters.");
    t.addNumber("codebook.iterations", codebook.maxIterationCount, 1, 100, "K-means iterations",
                "Maximum k-means iterations.");
    t.addFlag("codebook.leave-out", codebook.leaveOneOut, "Leave-one-out means",
              "Score each training image against mean descriptors that exclude it.");

    // Each level is cached separately, so the level count invalidates none of them.
    t.setStage(Stage::Decision);
    t.addNumber("graph.levels", graph.levels, 1, 5, "Levels", "Number of hierarchy levels, including the codebook.");
    t.setStage(Stage::Graph);
    t.addNumber("graph.nodes", graph.compoundCount, 1, 400, "Nodes on level 2",
                "Compounds per class on level 2; the number halves on each higher level.");
    t.addNumber("graph.reuse", graph.maxParentCount, 1, 16, "Parents per node",
                "Maximum number of compounds that share one child.");
    t.addNumber("graph.nearest", graph.minDistance, 0.2F, 4, "Minimum distance",
                "Minimum distance between two children, in radii of the first.");
    t.addNumber("graph.farthest", graph.maxDistance, 1, 8, "Maximum distance",
                "Maximum distance between two children, in radii of the first.");
    t.addNumber("graph.components", graph.maxComponentCount, 1, 5, "Mixture components",
                "Maximum number of Gaussians per spatial relation; BIC selects the number.");
    t.addNumber("graph.images", graph.maxImageCount, 1, 64, "Images per graph",
                "Maximum number of the codebook's images used to learn a class's compounds.");
    t.addNumber("graph.negatives", graph.negativeImageCount, 0, 64, "Negative images",
                "Maximum number of images of other classes against which nodes are calibrated and ranked.");

    t.addNumber("patch.smallest", patch.minSize, 0.1F, 8, "Minimum patch size",
                "Minimum side of a compound's patch, relative to the distance between its children.");
    t.addNumber("patch.largest", patch.maxSize, 0.1F, 8, "Maximum patch size", "Maximum side of a compound's patch.");
    t.addNumber("patch.steps", patch.stepCount, 1, 16, "Size steps",
                "Number of sizes per axis of the variance map; 1 fixes the patch at the minimum size.");
    t.addChoice("patch.axis", patch.axis, {"children", "gradient"}, "Patch axis",
                "Align the patch with the line between the children, or with its gradient.");
    t.addFlag("patch.relative", patch.isRelative, "Relative variance",
              "Divide the variance at each size by that of randomly rotated patches of that size.");

    t.addNumber("beliefs.kernels", beliefs.maxKernelCount, 1, 400, "Kernels per belief",
                "Maximum number of kernels in a node's density.");
    t.addChoice("beliefs.bandwidth", beliefs.bandwidth, {"exact", "neighbours"}, "Bandwidths",
                "Keep the covariances of exact products, or resample with nearest-neighbour bandwidths.");
    t.addNumber("beliefs.outlier", beliefs.outlierWeight, 0, 0.9F, "Outlier term",
                "Message value of a missing child, relative to 1 for a typical detected child.");
    t.addNumber("beliefs.pose", beliefs.poseDeviation, 0, 4, "Pose deviation",
                "Tolerated relative difference between the poses that two children predict; 0 ignores poses.");
    t.addNumber("beliefs.occlusion", beliefs.occlusionWeight, 0, 1, "Occlusion term",
                "Uniform belief of a word that is not detected, which lets downward messages locate an occluded part.");
    t.addFlag("beliefs.downward", beliefs.useDownwardPass, "Downward pass",
              "Pass messages from parents to children before computing activations.");
    t.addNumber("beliefs.patches", beliefs.maxPatchCount, 1, 400, "Patches per belief",
                "Maximum number of positions at which a compound's patch is evaluated.");

    t.setStage(Stage::Activations);
    t.addChoice("svm.features", svm.encoding, {"activations", "counts"}, "SVM features",
                "The peak of each node's belief, or its binarised count (a bag of features).");
    t.setStage(Stage::Decision);
    t.addNumber("svm.keep", svm.selectionFraction, 0, 1, "Selected features",
                "Fraction of features selected by Fisher score; 0 selects it by cross-validation.");
    t.addFlag("svm.select-compounds", svm.selectsCompounds, "Select compounds",
              "Apply the selection by Fisher score to compounds as well as words.");
    t.addNumber("svm.compound-floor", svm.compoundFloor, -24, 24, "Compound floor",
                "Lower bound of a compound's activation, so that the noise of absent compounds has no effect.");
    t.addNumber("svm.compound-weight", svm.compoundWeight, 0.01F, 10, "Compound weight",
                "Kernel weight of the compounds, relative to 1 for the words.");
    t.addFlag("svm.shares", svm.useFrequencies, "Word frequencies",
              "Add the fraction of an image's regions assigned to each word to the SVM features.");
    t.addNumber("svm.texture-weight", svm.textureWeight, 0, 20, "Texture weight",
                "Kernel weight of the second-order pooled descriptors, or of the pretrained class token. Requires the "
                "cosine metric.");
    t.addFlag("svm.validate-texture", svm.validatesTexture, "Validate texture",
              "Select all, a quarter or none of the texture weight by cross-validation.");
    t.addChoice("svm.scheme", svm.scheme, {"one-against-rest", "one-against-one"}, "Multi-class scheme",
                "How binary SVMs are combined.");
    t.addNumber("svm.cost", svm.cost, 0.01F, 10'000, "Cost", "The SVM's regularisation parameter C.");
    return t;
}

} // namespace partscope
