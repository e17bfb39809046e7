#pragma once

#include "engine/numeric/dot_products.h"

namespace partscope {

/// The affine map x -> axes (x - mean).
struct Projection {
    std::vector<float> mean;
    Matrix axes;

    Matrix transform(const Matrix& samples) const;
};

/// A projection with pre-quantized axes, for many small batches.
class Projector {
public:
    explicit Projector(const Projection& projection);

    int componentCount() const { return axes_.count(); }
    Matrix transform(MatrixView samples) const { return multiplyWithOffsets(samples, axes_, offsets_); }

private:
    QuantizedMatrix axes_;
    std::vector<float> offsets_;
};

/// The leading principal axes, each divided by its standard deviation to the power `whitening` (0: none, 1: full), then
/// scaled by a common factor so that the outputs have a mean variance of 1.
Projection fitPca(const Matrix& samples, int componentCount, float whitening);

/// V function(D) V' for the eigendecomposition V D V' of `matrix`, which must be positive semi-definite.
Matrix applyToEigenvalues(const Matrix& matrix, float (*function)(float));

/// Orthonormal axes that approximate the leading principal subspace, for samples with too many dimensions for fitPca().
/// Requires at least `componentCount` samples, in random order.
Projection fitSubspace(Matrix samples, int componentCount);

} // namespace partscope
