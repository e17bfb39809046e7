#include "engine/features/pretrained/transformer.h"

#include "engine/features/pretrained/attention.h"

#include <array>
#include <cmath>
#include <format>

namespace partscope {
namespace {

Matrix readMatrix(const WeightSource& weights, const std::string& name, int rowCount, int columnCount) {
    Matrix matrix;
    matrix.rows = rowCount;
    matrix.columns = columnCount;
    matrix.values = weights.readTensor(name, 1L * rowCount * columnCount);
    return matrix;
}

struct LinearParameters {
    Matrix weights;
    std::vector<float> biases;

    /// Appends the outputs of the linear layer `name`.
    void readOutputs(const WeightSource& source, const std::string& name, int outputCount, int inputCount) {
        weights.appendRows(readMatrix(source, name + ".weight", outputCount, inputCount));
        biases.append_range(source.readTensor(name + ".bias", outputCount));
    }

    void scaleOutputs(const std::vector<float>& factors) {
        for (int r = 0; r < weights.rows; ++r) {
            scaleValues(weights.row(r), factors[r]);
            biases[r] *= factors[r];
        }
    }
};

struct InterpolationTap {
    int index = 0;
    float weight = 0;
};

/// Keys' bicubic kernel with a = -0.75, for sample `targetIndex` of `targetCount`.
std::array<InterpolationTap, 4> computeCubicTaps(int targetIndex, int targetCount, int sourceCount) {
    const float position = (targetIndex + 0.5F) * sourceCount / targetCount - 0.5F;
    std::array<InterpolationTap, 4> taps;
    for (int index = static_cast<int>(std::floor(position)) - 1; InterpolationTap& tap : taps) {
        const float x = std::abs(position - index);
        tap = {std::clamp(index++, 0, sourceCount - 1),
               x <= 1 ? (1.25F * x - 2.25F) * x * x + 1 : -0.75F * (((x - 5) * x + 8) * x - 4)};
    }
    return taps;
}

/// The first half of `row` becomes SiLU(first half) * second half.
void applySwiGlu(std::span<float> row) {
    std::ranges::transform(row.first(row.size() / 2), row.last(row.size() / 2), row.begin(),
                           [](float gate, float value) { return value * gate / (1 + std::exp(-gate)); });
}

} // namespace

VisionTransformer::Layer VisionTransformer::readLayer(const WeightSource& weights, int layerIndex) {
    const TransformerConfig& config = weights.config();
    const int width = config.width;
    const std::string prefix = std::format("encoder.layer.{}.", layerIndex);
    std::array<LinearParameters, 2> inputs;
    std::array<LinearParameters, 2> outputs;
    for (const char* name : {"query", "key", "value"}) {
        inputs[0].readOutputs(weights, prefix + "attention.attention." + name, width, width);
    }
    outputs[0].readOutputs(weights, prefix + "attention.output.dense", width, width);
    inputs[1].readOutputs(weights, prefix + (config.usesSwiGlu ? "mlp.weights_in" : "mlp.fc1"),
                          (config.usesSwiGlu ? 2 : 1) * config.hiddenWidth, width);
    outputs[1].readOutputs(weights, prefix + (config.usesSwiGlu ? "mlp.weights_out" : "mlp.fc2"), width,
                           config.hiddenWidth);
    std::array<LayerNorm, 2> norms;
    for (const int i : {0, 1}) {
        norms[i] = {weights.readTensor(std::format("{}norm{}.weight", prefix, i + 1), width),
                    weights.readTensor(std::format("{}norm{}.bias", prefix, i + 1), width)};

        outputs[i].scaleOutputs(weights.readTensor(std::format("{}layer_scale{}.lambda1", prefix, i + 1), width));
    }
    return {norms[0], {inputs[0].weights, inputs[0].biases}, {outputs[0].weights, outputs[0].biases},
            norms[1], {inputs[1].weights, inputs[1].biases}, {outputs[1].weights, outputs[1].biases}};
}

VisionTransformer::VisionTransformer(const WeightSource& weights) : config_(weights.config()) {
    const int width = config_.width;
    LinearParameters embedding;
    embedding.readOutputs(weights, "embeddings.patch_embeddings.projection", width,
                          3 * config_.patchSize * config_.patchSize);
    patchWeights_ = QuantizedMatrix(embedding.weights);
    patchBiases_ = embedding.biases;
    const int positionCount = config_.positionGridSide * config_.positionGridSide;
    const Matrix positions = readMatrix(weights, "embeddings.position_embeddings", 1 + positionCount, width);
    positions_ = positions.sliceRows(1, positionCount);
    classToken_ = weights.readTensor("embeddings.cls_token", width);
    addScaled(classToken_, 1, positions.row(0));
    layers_ = mapIndices(config_.layerCount, [&](int i) { return readLayer(weights, i); });
    outputNorm_ = {weights.readTensor("layernorm.weight", width), weights.readTensor("layernorm.bias", width)};
}

Matrix VisionTransformer::embedPatches(const Image& image) const {
    // The channel statistics of ImageNet, with which the model was trained.
    constexpr Colour kMean{0.485F, 0.456F, 0.406F};
    constexpr Colour kInverseDeviation{1 / 0.229F, 1 / 0.224F, 1 / 0.225F};
    const int side = config_.patchSize;
    const Size grid{image.width / side, image.height / side};
    Matrix patches(grid.width * grid.height, 3 * side * side);
    for (int p = 0; p < patches.rows; ++p) {
        for (int y = 0; y < side; ++y) {
            for (int x = 0; x < side; ++x) {
                const Colour pixel = Colour::unpack(image.at(p % grid.width * side + x, p / grid.width * side + y));
                const Colour value = (1.F / 255 * pixel + -1 * kMean) * kInverseDeviation;
                patches(p, y * side + x) = value.red;
                patches(p, (side + y) * side + x) = value.green;
                patches(p, (2 * side + y) * side + x) = value.blue;
            }
        }
    }
    Matrix tokens = multiplyWithOffsets(patches, patchWeights_, patchBiases_);
    for (int p = 0; p < tokens.rows; ++p) {
        const int positionSide = config_.positionGridSide;
        const auto columnTaps = computeCubicTaps(p % grid.width, grid.width, positionSide);
        for (const InterpolationTap row : computeCubicTaps(p / grid.width, grid.height, positionSide)) {
            for (const InterpolationTap column : columnTaps) {
                addScaled(tokens.row(p), row.weight * column.weight,
                          positions_.row(row.index * positionSide + column.index));
            }
        }
    }
    tokens.appendRow(classToken_);
    return tokens;
}

Matrix VisionTransformer::computeTokens(const Image& image) const {
    Matrix tokens = embedPatches(image);
    const int width = config_.width;
    QuantizedRows input(tokens.rows, width);
    QuantizedRows hidden(tokens.rows, config_.hiddenWidth);
    AlignedVector<float> products(std::size_t{1} * tokens.rows *
                                  std::max(3 * width, layers_.front().feedForwardInput.outputCount()));
    Matrix attended(tokens.rows, width);
    std::vector<float> normalisedRow(width);
    const auto normaliseTokens = [&](const LayerNorm& norm) {
        for (int r = 0; r < tokens.rows; ++r) {
            applyLayerNorm(tokens.row(r), norm.gains.data(), norm.biases.data(), config_.layerNormEpsilon,
                           normalisedRow.data());
            input.setRow(r, normalisedRow);
        }
    };
    const auto addResidual = [&](int r, std::span<float> row) { addScaled(tokens.row(r), 1, row); };
    for (const Layer& layer : layers_) {
        normaliseTokens(layer.attentionNorm);
        layer.attentionInput.multiplyRows(input, products.data(), [](int, std::span<float>) {});
        computeAttention({tokens.rows, 3 * width, products.data()}, config_.headCount, attended);
        for (int r = 0; r < tokens.rows; ++r) {
            input.setRow(r, attended.row(r));
        }
        layer.attentionOutput.multiplyRows(input, products.data(), addResidual);
        normaliseTokens(layer.feedForwardNorm);
        layer.feedForwardInput.multiplyRows(input, products.data(), [&](int r, std::span<float> row) {
            config_.usesSwiGlu ? applySwiGlu(row) : applyGelu(row);
            hidden.setRow(r, row.first(config_.hiddenWidth));
        });
        layer.feedForwardOutput.multiplyRows(hidden, products.data(), addResidual);
    }
    for (int r = 0; r < tokens.rows; ++r) {
        applyLayerNorm(tokens.row(r), outputNorm_.gains.data(), outputNorm_.biases.data(), config_.layerNormEpsilon,
                       tokens.row(r).data());
    }
    return tokens;
}

} // namespace partscope
