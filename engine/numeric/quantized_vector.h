#pragma once

#include "engine/numeric/dot_products.h"

namespace partscope {

/// A vector stored in 16 bits, which halves the memory and the bandwidth of a sample cache.
class QuantizedVector {
public:
    QuantizedVector() = default;
    explicit QuantizedVector(std::span<const float> values)
        : values_(values.size()), scale_(quantizeToNorm(values, kQuantizedNorm, values_.data())) {}

    int size() const { return sizeOf(values_); }
    float squaredNorm() const { return scale_ * kQuantizedNorm * scale_ * kQuantizedNorm; }
    float computeDot(std::span<const float> other) const { return scale_ * dot(other, values_); }
    /// sum += weight * this vector
    void addScaledTo(std::span<float> sum, float weight) const { addScaled(sum, weight * scale_, values_); }

private:
    std::vector<std::int16_t> values_;
    float scale_ = 0;
};

} // namespace partscope
