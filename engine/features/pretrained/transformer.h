#pragma once

#include "engine/core/image.h"
#include "engine/features/pretrained/dense_layer.h"
#include "engine/features/pretrained/weights.h"
#include "engine/numeric/dot_products.h"

namespace partscope {

/// The forward pass of DINOv2 (Oquab et al., 2024). Thread-safe.
class VisionTransformer {
public:
    /// Throws Error if a tensor is missing or invalid.
    explicit VisionTransformer(const WeightSource& weights);

    /// The sides of `image` must be multiples of the patch size. Returns one row per patch, in row-major order, and
    /// then the class token.
    Matrix computeTokens(const Image& image) const;

private:
    struct LayerNorm {
        std::vector<float> gains;
        std::vector<float> biases;
    };

    /// The layer scales are folded into attentionOutput and feedForwardOutput.
    struct Layer {
        LayerNorm attentionNorm;
        /// The query, key and value.
        DenseLayer attentionInput;
        DenseLayer attentionOutput;
        LayerNorm feedForwardNorm;
        DenseLayer feedForwardInput;
        DenseLayer feedForwardOutput;
    };

    static Layer readLayer(const WeightSource& weights, int layerIndex);
    Matrix embedPatches(const Image& image) const;

    TransformerConfig config_;
    QuantizedMatrix patchWeights_;
    std::vector<float> patchBiases_;
    /// One row per cell of the position grid.
    Matrix positions_;
    /// Includes its position embedding.
    std::vector<float> classToken_;
    std::vector<Layer> layers_;
    LayerNorm outputNorm_;
};

} // namespace partscope
