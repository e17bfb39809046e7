#include "engine/hierarchy/appearance.h"

namespace partscope {

float Templates::computeSimilarity(int rowIndex, std::span<const float> descriptor) const {
    const auto quadraticWeights = rows.row(rowIndex).subspan(descriptor.size());
    float sum = biases[rowIndex] + dot(rows.row(rowIndex).first(descriptor.size()), descriptor);
    for (std::size_t k = 0; k < quadraticWeights.size(); ++k) {
        sum += quadraticWeights[k] * descriptor[k] * descriptor[k];
    }
    return sum;
}

AppearanceSpace AppearanceSpace::create(const ClassifierOptions& options,
                                        const std::shared_ptr<const TokenEncoder>& encoder) {
    AppearanceSpace space{options.appearance.extractorIndex, options.appearance.metric};
    if (options.usesPretrained()) {
        requireEncoder(encoder).loadWeights();
        space.pretrainedExtractor = std::make_shared<PretrainedExtractor>(encoder, options.pretrained.tokenCount);
    }
    return space;
}

void AppearanceSpace::fitProjections(const Matrix& samples) {
    // For the cosine, full whitening amplifies noise; without whitening, the leading axes dominate.
    const float whitening = metric == SimilarityMetric::Cosine ? 0.5F : 1;
    int firstColumn = 0;
    for (const ChannelGroup& group : extractor().channelGroups()) {
        projections.push_back(
            fitPca(samples.sliceColumns(firstColumn, group.channelCount), group.componentCount, whitening));
        firstColumn += group.channelCount;
    }
}

int AppearanceSpace::dimensionCount() const {
    const int projectedCount = sumOf(projections, 0, [](const Projection& projection) { return projection.axes.rows; });
    return projections.empty() ? extractor().channelCount() : projectedCount;
}

Matrix AppearanceSpace::computeDescriptors(const FeatureSource& source, std::span<const AffineFrame> frames) const {
    Matrix rawDescriptors = source.getSampler(extractor()).describeRegions(frames);
    if (projections.empty()) {
        return rawDescriptors;
    }
    Matrix descriptors(rawDescriptors.rows, dimensionCount());
    int sourceColumn = 0;
    int targetColumn = 0;
    for (const Projection& projection : projections) {
        const Matrix block = projection.transform(rawDescriptors.sliceColumns(sourceColumn, projection.axes.columns));
        for (int r = 0; r < descriptors.rows; ++r) {
            std::ranges::copy(block.row(r), &descriptors(r, targetColumn));
        }
        sourceColumn += projection.axes.columns;
        targetColumn += projection.axes.rows;
    }
    for (int r = 0; r < descriptors.rows; ++r) {
        normalise(descriptors.row(r));
    }
    if (metric == SimilarityMetric::Mahalanobis) {
        scaleValues(descriptors.values, std::sqrt(static_cast<float>(descriptors.columns)));
    }
    return descriptors;
}

Templates AppearanceSpace::createTemplates(const Matrix& means, const Matrix& variances) const {
    const int length = means.columns;
    // Whitened values have a variance of 1, and raw ones are in [0, 1].
    const float varianceFloor = projections.empty() ? 0.003F : 0.3F;
    Templates templates{metric == SimilarityMetric::Cosine ? means : Matrix(means.rows, 2 * length),
                        std::vector<float>(means.rows)};
    for (int r = 0; r < means.rows; ++r) {
        if (metric == SimilarityMetric::Cosine) {
            normalise(templates.rows.row(r));
            continue;
        }
        // -(x - mean)^2 / variance is linear in (x, x^2).
        for (int k = 0; k < length; ++k) {
            const float precision = 1 / ((variances(r, k) + varianceFloor) * length);
            templates.rows(r, k) = 2 * means(r, k) * precision;
            templates.rows(r, length + k) = -precision;
            templates.biases[r] -= means(r, k) * means(r, k) * precision;
        }
    }
    return templates;
}

QuantizedMatrix AppearanceSpace::quantizeDescriptors(const Matrix& descriptors) const {
    if (metric == SimilarityMetric::Cosine) {
        return QuantizedMatrix(descriptors);
    }
    Matrix features(descriptors.rows, 2 * descriptors.columns);
    for (int r = 0; r < descriptors.rows; ++r) {
        features.setRow(r, descriptors.row(r));
        std::ranges::transform(descriptors.row(r), &features(r, descriptors.columns), [](float x) { return x * x; });
    }
    return QuantizedMatrix(features);
}

std::vector<AffineFrame> findImageRegions(const ImagePyramid& pyramid, const ClassifierOptions& options) {
    return options.usesPretrained()
               ? listTokenRegions(computeTokenGrid(pyramid.size(), options.pretrained.tokenCount), pyramid.size())
               : findRegions(pyramid, options.regions);
}

ImageFeatures::ImageFeatures(const Image& image, const ClassifierOptions& options, const AppearanceSpace& space)
    : source(createWorkingPyramid(image, options.appearance.pixelCount)),
      regions(findImageRegions(source.pyramid(), options)), descriptors(space.computeDescriptors(source, regions)) {}

ImageFeatures::ImageFeatures(ImagePyramid pyramid, std::vector<AffineFrame> frames, const AppearanceSpace& space)
    : source(std::move(pyramid)), regions(std::move(frames)), descriptors(space.computeDescriptors(source, regions)) {}

} // namespace partscope
