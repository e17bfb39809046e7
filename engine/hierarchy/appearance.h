#pragma once

#include "engine/features/pretrained/pretrained_extractor.h"
#include "engine/hierarchy/options.h"
#include "engine/numeric/dot_products.h"
#include "engine/numeric/pca.h"

namespace partscope {

/// Appearance models as linear functions, so that one matrix product compares them all with every region.
struct Templates {
    Matrix rows;
    std::vector<float> biases;

    float computeSimilarity(int rowIndex, std::span<const float> descriptor) const;
};

/// The descriptor space in which patches are compared, shared by all classes. Similarity is the cosine, or the negative
/// squared Mahalanobis distance per dimension (lambda in Scalzo and Piater's eq. 4).
struct AppearanceSpace {
    int extractorIndex = 0;
    SimilarityMetric metric = SimilarityMetric::Cosine;
    /// One PCA projection per channel group; empty for raw descriptors. Projected descriptors have a fixed length,
    /// since otherwise a uniform region is near every mean.
    std::vector<Projection> projections;

    /// The model's instance, which replaces the registered one; null for a handcrafted descriptor.
    std::shared_ptr<const PretrainedExtractor> pretrainedExtractor;

    /// A space without projections. Throws Error if `options` need an `encoder` and it is null.
    static AppearanceSpace create(const ClassifierOptions& options, const std::shared_ptr<const TokenEncoder>& encoder);
    /// `samples` are raw descriptors.
    void fitProjections(const Matrix& samples);

    const FeatureExtractor& extractor() const {
        return pretrainedExtractor ? *pretrainedExtractor : *getClassifierExtractors().at(extractorIndex);
    }
    int dimensionCount() const;
    /// One descriptor in this space per frame.
    Matrix computeDescriptors(const FeatureSource& source, std::span<const AffineFrame> frames) const;
    Templates createTemplates(const Matrix& means, const Matrix& variances) const;
    /// Converts `descriptors` to the right operand of a product with Templates::rows.
    QuantizedMatrix quantizeDescriptors(const Matrix& descriptors) const;
};

/// The regions of the detectors, or one per token. `pyramid` has the working size.
std::vector<AffineFrame> findImageRegions(const ImagePyramid& pyramid, const ClassifierOptions& options);

/// The features of one image: the observed regions of eq. 2 and their descriptors.
struct ImageFeatures {
    FeatureSource source;
    std::vector<AffineFrame> regions;
    Matrix descriptors;

    ImageFeatures(const Image& image, const ClassifierOptions& options, const AppearanceSpace& space);
    ImageFeatures(ImagePyramid pyramid, std::vector<AffineFrame> frames, const AppearanceSpace& space);
    std::size_t byteCount() const { return source.byteCount() + descriptors.values.size() * sizeof(float); }
};

} // namespace partscope
