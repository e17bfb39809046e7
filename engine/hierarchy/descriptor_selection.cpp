#include "engine/hierarchy/descriptor_selection.h"

#include "engine/core/random.h"
#include "engine/core/result.h"
#include "engine/hierarchy/texture.h"
#include "engine/numeric/statistics.h"

#include <map>
#include <set>

namespace partscope {
namespace {

/// About 100 images, from at most 30 classes.
std::vector<LabelledImage> sampleTrialImages(const ClassifierRequest& request) {
    constexpr int kImageCount = 100;
    constexpr int kMaxClassCount = 30;
    const auto labels =
        Random(request.seed, "classes").sampleWithoutReplacement(sizeOf(request.dataset.classes), kMaxClassCount);
    std::vector<LabelledImage> images;
    for (const int label : labels) {
        images.append_range(shuffleClassImages(request.dataset.train, label, computeFingerprint(request.seed)) |
                            std::views::take(std::min(25, kImageCount / sizeOf(labels) + 1)));
    }
    return images;
}

/// The leave-one-out accuracy of ridge regression, smoothed by the margins so that a small sample is not decided by one
/// image.
double computeLeaveOneOutScore(Matrix features, const std::vector<int>& labels) {
    constexpr float kInverseTemperature = 25;
    const std::vector<float> mean = computeColumnMeans(features);
    for (int r = 0; r < features.rows; ++r) {
        addScaled(features.row(r), -1, mean);
        normalise(features.row(r));
    }
    Matrix gram = multiplyQuantized(features, QuantizedMatrix(features));
    // The constant gives the regression a bias.
    std::ranges::for_each(gram.values, [](float& value) { value += 1; });
    const Matrix inverse = applyToEigenvalues(gram, [](float eigenvalue) { return 1 / (eigenvalue + 0.2F); });
    double score = 0;
    for (int i = 0; i < features.rows; ++i) {
        std::map<int, float> outputs;
        for (int j = 0; j < features.rows; ++j) {
            outputs[labels[j]] -= j == i ? 0 : inverse(i, j) / inverse(i, i);
        }
        const float ownOutput = outputs.extract(labels[i]).mapped();
        score += computeSigmoid(kInverseTemperature * (ownOutput - std::ranges::max(std::views::values(outputs))));
    }
    return score / features.rows;
}

/// The class token ignores local markings, so pretrained descriptors add their second-order pooling, in place of the
/// words.
std::vector<float> describeImage(const ImageFeatures& features, const AppearanceSpace& space) {
    std::vector<float> vector = computeSecondOrderPooling(features.descriptors);
    if (space.pretrainedExtractor) {
        normalise(vector);

        vector.append_range(computeTexture(features, space));
    }
    return vector;
}

/// Unreadable images are skipped; the training run reports them.
double scoreDescriptor(const std::vector<LabelledImage>& images, const ClassifierOptions& options,
                       const std::shared_ptr<const TokenEncoder>& encoder, const ImageLoader& loadImage,
                       const Workers& workers, Observer& observer) {
    constexpr int kSpaceImageCount = 16;
    AppearanceSpace space = AppearanceSpace::create(options, encoder);
    Matrix samples;
    const auto spaceImages = Random("space").sampleElements(images, kSpaceImageCount);
    const auto sampleDescriptors = [&](int i) {
        const ImagePyramid pyramid =
            createWorkingPyramid(loadImage(spaceImages[i].path), options.appearance.pixelCount);
        return space.extractor().createSampler(pyramid)->describeRegions(
            Random("regions").sampleElements(findImageRegions(pyramid, options), 300));
    };
    for (const Matrix& rows : workers.map(sizeOf(spaceImages), [&](int i) {
             return tryInvoke([&] { return sampleDescriptors(i); }).value_or(Matrix());
         })) {
        samples.appendRows(rows);
    }
    if (samples.rows == 0) {
        return 0;
    }
    space.fitProjections(samples);

    Matrix textures;
    std::vector<int> labels;
    const auto computeImageTexture = [&](int i) {
        return tryInvoke([&] { return describeImage({loadImage(images[i].path), options, space}, space); });
    };
    workers.mapInBatches(sizeOf(images), computeImageTexture, [&](int i, const auto& texture) {
        if (texture) {
            textures.appendRow(*texture);
            labels.push_back(images[i].label);
        }
        observer.onStepFinished({{{"Handcrafted trial", 1}, {"Pretrained trial", 5}},
                                 options.usesPretrained() ? 1 : 0,
                                 (i + 1.0) / sizeOf(images),
                                 images[i].name},
                                {});
    });
    return std::ranges::to<std::set>(labels).size() > 1 ? computeLeaveOneOutScore(std::move(textures), labels) : 0;
}

} // namespace

ClassifierOptions DescriptorSelector::selectDescriptor(const ClassifierRequest& request, const ImageLoader& loadImage,
                                                       const Workers& workers, Observer& observer) {
    // A gain below this does not justify encoding every image.
    constexpr double kMinGain = 0.02;
    ClassifierOptions options = request.options;
    const bool isDefaultDescriptor = options.appearance.extractorIndex == 0 && options.usesTexture();
    if (!std::exchange(options.pretrained.isAutomatic, false) || !request.encoder || !isDefaultDescriptor) {
        return options;
    }
    ClassifierOptions pretrainedOptions = options;
    pretrainedOptions.createTable().assign("appearance.descriptor=pretrained");

    const std::vector<LabelledImage> images = sampleTrialImages(request);
    Fingerprint key = computeFingerprint(computeStageKey(options, ClassifierOptions::Stage::Features),
                                         request.encoder->weights().computeKey());
    for (const LabelledImage& image : images) {
        key = computeFingerprint(key, image.signature, image.label);
    }
    const auto compareDescriptors = [&] {
        // One image per class cannot be cross-validated, and suits pretrained descriptors far better.
        if (std::ranges::adjacent_find(images, {}, &LabelledImage::label) == images.end()) {
            return true;
        }
        const double requiredScore = scoreDescriptor(images, options, nullptr, loadImage, workers, observer) + kMinGain;

        return requiredScore < 1 && scoreDescriptor(images, pretrainedOptions, request.encoder, loadImage, workers,
                                                    observer) > requiredScore;
    };
    return *decisions_.getOrCompute(key, compareDescriptors) ? pretrainedOptions : options;
}

ClassifierOptions DescriptorSelector::resolveOptions(const ClassifierRequest& request, const ImageLoader& loadImage,
                                                     const Workers& workers, Observer& observer) {
    ClassifierOptions options = selectDescriptor(request, loadImage, workers, observer);
    if (options.codebook.wordCount < 0) {
        // An image has an eighth as many tokens as handcrafted regions, and they vary less.
        options.codebook.wordCount = options.usesPretrained() ? 24 : 400;
    }
    return options;
}

} // namespace partscope
