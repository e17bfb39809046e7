#pragma once

#include "engine/core/option_table.h"
#include "engine/features/extractor_registry.h"
#include "engine/features/handcrafted/regions.h"
#include "engine/numeric/multiclass_svm.h"

namespace partscope {

enum class SimilarityMetric { Cosine, Mahalanobis };
enum class Bandwidth { Exact, Neighbours };
enum class PatchAxis { Children, Gradient };
enum class FeatureEncoding { Activations, Counts };

/// The initial values are the `default` preset. createTable() describes each option.
struct ClassifierOptions {
    /// In training order. Graph covers the levels above the codebook, and Activations the vector Z.
    enum class Stage { Features, Codebook, Graph, Activations, Decision };

    RegionOptions regions;
    struct Appearance {
        int pixelCount = 100'000;
        /// An index into getClassifierExtractors().
        int extractorIndex = 0;
        SimilarityMetric metric = SimilarityMetric::Cosine;
        bool isWhitened = true;
    } appearance;
    struct Pretrained {
        /// If true, DescriptorSelector may change `appearance.extractorIndex` before training.
        bool isAutomatic = true;
        int tokenCount = 256;
    } pretrained;

    struct Codebook {
        /// -1 is replaced before training by a count that suits the descriptor.
        int wordCount = -1;
        int maxImageCount = 48;
        int sampleCount = 12'000;
        int maxIterationCount = 10;
        bool leaveOneOut = true;
    } codebook;
    struct Graph {
        int levels = 4;
        int compoundCount = 48;
        int maxParentCount = 4;
        float minDistance = 1.5F;
        float maxDistance = 5;
        int maxComponentCount = 3;
        int maxImageCount = 12;
        int negativeImageCount = 24;
    } graph;
    struct AdaptivePatch {
        float minSize = 0.2F;
        float maxSize = 5;
        int stepCount = 8;
        PatchAxis axis = PatchAxis::Children;
        bool isRelative = true;
    } patch;
    struct Propagation {
        int maxKernelCount = 4;
        Bandwidth bandwidth = Bandwidth::Exact;
        float outlierWeight = 0.004F;
        bool useDownwardPass = false;
        int maxPatchCount = 400;
        float poseDeviation = 0.4F;
        float occlusionWeight = 0.1F;
    } beliefs;
    struct Svm {
        FeatureEncoding encoding = FeatureEncoding::Activations;
        float selectionFraction = 0.3F;
        float compoundWeight = 1.5F;
        bool selectsCompounds = false;
        float compoundFloor = 0;
        bool useFrequencies = true;
        float textureWeight = 4;
        bool validatesTexture = true;
        MulticlassScheme scheme = MulticlassScheme::OneVsRest;
        float cost = 10;
    } svm;

    bool usesPretrained() const { return getClassifierExtractors().at(appearance.extractorIndex)->isPretrained(); }
    bool usesProjections() const { return appearance.metric == SimilarityMetric::Cosine || appearance.isWhitened; }
    bool usesTexture() const {
        return svm.textureWeight > 0 && svm.encoding == FeatureEncoding::Activations &&
               appearance.metric == SimilarityMetric::Cosine;
    }
    bool mayUsePretrained() const { return pretrained.isAutomatic || usesPretrained(); }
    OptionTable createTable();
};

} // namespace partscope
