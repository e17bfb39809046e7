#include "engine/features/pretrained/dense_layer.h"

#include <cmath>
#include <dnnl.hpp>

// oneDNN's OpenMP runtime. Clang does not find GCC's omp.h.
extern "C" void omp_set_num_threads(int threadCount); // NOLINT(readability-identifier-naming)

namespace partscope {
namespace {

using DataType = dnnl::memory::data_type;
using FormatTag = dnnl::memory::format_tag;

/// A 1 x 1 convolution over a row of tokens: unlike oneDNN's matrix product, it does not repack the weights on each
/// call.
dnnl::convolution_forward::primitive_desc describeConvolution(const dnnl::engine& engine,
                                                              const dnnl::memory::desc& weights, int rowCount) {
    // Workers runs one image on each thread. This setting is local to the calling thread.
    omp_set_num_threads(1);
    const dnnl::memory::desc input({1, weights.dims()[1], 1, rowCount}, DataType::u8, FormatTag::nhwc);
    const dnnl::memory::desc output({1, weights.dims()[0], 1, rowCount}, DataType::f32, FormatTag::nhwc);
    return {{dnnl::prop_kind::forward_inference,
             dnnl::algorithm::convolution_direct,
             input,
             weights,
             output,
             {1, 1},
             {0, 0},
             {0, 0}},
            engine};
}

} // namespace

struct DenseLayer::PackedWeights {
    dnnl::engine engine{dnnl::engine::kind::cpu, 0};
    dnnl::memory memory;
};

DenseLayer::DenseLayer(const Matrix& weights, std::vector<float> biases) : biases_(std::move(biases)) {
    constexpr float kMaxCode = 64;
    constexpr int kTypicalRowCount = 256;
    std::vector<std::int8_t> codes(weights.values.size());
    for (int r = 0; r < weights.rows; ++r) {
        const auto [minimum, maximum] = std::ranges::minmax(weights.row(r));
        const float gain = kMaxCode / std::max({-minimum, maximum, 1e-20F});
        const auto rowCodes = std::span(codes).subspan(std::size_t{1} * r * weights.columns, weights.columns);
        std::ranges::transform(weights.row(r), rowCodes.begin(),
                               [gain](float weight) { return roundToInt8(weight * gain); });
        scales_.push_back(1 / gain);
        weightSums_.push_back(static_cast<float>(std::ranges::fold_left(rowCodes, 0, std::plus())));
    }
    const dnnl::memory::dims shape{weights.rows, weights.columns, 1, 1};
    const auto packed = std::make_shared<PackedWeights>();
    packed->memory = {
        describeConvolution(packed->engine, {shape, DataType::s8, FormatTag::any}, kTypicalRowCount).weights_desc(),
        packed->engine};
    dnnl::memory plainWeights({shape, DataType::s8, FormatTag::oihw}, packed->engine, codes.data());
    dnnl::reorder(plainWeights, packed->memory).execute(dnnl::stream(packed->engine), plainWeights, packed->memory);
    weights_ = packed;
}

void DenseLayer::multiplyRows(const QuantizedRows& input, float* output,
                              const std::function<void(int, std::span<float>)>& consumeRow) const {
    const dnnl::engine& engine = weights_->engine;
    const auto description = describeConvolution(engine, weights_->memory.get_desc(), sizeOf(input.ranges));
    dnnl::convolution_forward(description)
        .execute(dnnl::stream(engine),
                 {{DNNL_ARG_SRC, {description.src_desc(), engine, const_cast<std::uint8_t*>(input.codes.data())}},
                  {DNNL_ARG_WEIGHTS, weights_->memory},
                  {DNNL_ARG_DST, {description.dst_desc(), engine, output}}});
    for (int r = 0; r < sizeOf(input.ranges); ++r) {
        const std::span row(output + std::ptrdiff_t{r} * outputCount(), biases_.size());
        dequantizeRow(row, input.ranges[r], scales_.data(), weightSums_.data(), biases_.data());
        consumeRow(r, row);
    }
}

} // namespace partscope
