#include "engine/numeric/pca.h"

#include "engine/numeric/statistics.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace partscope {
namespace {

Eigen::MatrixXd toEigen(const Matrix& symmetricMatrix) {
    return Eigen::Map<const Eigen::MatrixXf>(symmetricMatrix.values.data(), symmetricMatrix.rows, symmetricMatrix.rows)
        .cast<double>();
}

Eigen::MatrixXd computeCovariance(const Matrix& samples, const std::vector<float>& mean) {
    // Float sums over short chunks are accumulated in double, which is both fast and accurate.
    constexpr int kBatchRows = 256;
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(samples.columns, samples.columns);
    for (int first = 0; first < samples.rows; first += kBatchRows) {
        Matrix centredSamples(samples.columns, std::min(kBatchRows, samples.rows - first));
        for (int s = 0; s < centredSamples.columns; ++s) {
            for (int c = 0; c < samples.columns; ++c) {
                centredSamples(c, s) = samples(first + s, c) - mean[c];
            }
        }
        covariance += toEigen(multiplyQuantized(centredSamples, QuantizedMatrix(centredSamples)));
    }
    return covariance / samples.rows;
}

Matrix orthonormaliseRows(const Matrix& rows) {
    Eigen::MatrixXd gram = toEigen(multiplyQuantized(rows, QuantizedMatrix(rows)));
    // The ridge attenuates linearly dependent rows, which would otherwise amplify rounding error.
    gram.diagonal() = gram.diagonal().array() * (1 + 5e-4) + 1e-9;
    Matrix inverseCholesky(rows.rows, rows.rows);
    Eigen::Map<Eigen::MatrixXf>(inverseCholesky.values.data(), rows.rows, rows.rows) =
        gram.llt().matrixL().solve(Eigen::MatrixXd::Identity(rows.rows, rows.rows)).transpose().cast<float>();
    return multiplyQuantized(inverseCholesky, QuantizedMatrix(rows.transposed()));
}

} // namespace

Matrix Projection::transform(const Matrix& samples) const {
    return Projector(*this).transform(samples);
}

Projector::Projector(const Projection& projection) : axes_(projection.axes), offsets_(projection.axes.rows) {
    addScaled(offsets_, -1, multiplyMatrixVector(projection.axes, projection.mean));
}

Projection fitPca(const Matrix& samples, int componentCount, float whitening) {
    const int axisCount = std::min(componentCount, samples.columns);
    Projection projection{computeColumnMeans(samples), Matrix(axisCount, samples.columns)};
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(computeCovariance(samples, projection.mean));

    const Eigen::ArrayXd variances = solver.eigenvalues().reverse().head(axisCount).array().max(0.0);
    // Without the ridge, an axis of zero variance (colour, in greyscale images) would amplify rounding error.
    const Eigen::ArrayXd gains = (variances + 1e-4 * variances[0] + 1e-6).pow(-whitening / 2.0);
    const double deviation = std::sqrt((variances * gains.square()).mean());
    const double commonGain = variances[0] > 1e-6 ? 1 / deviation : 0;
    for (int axis = 0; axis < axisCount; ++axis) {
        for (int c = 0; c < samples.columns; ++c) {
            projection.axes(axis, c) =
                static_cast<float>(commonGain * gains[axis] * solver.eigenvectors()(c, samples.columns - 1 - axis));
        }
    }
    return projection;
}

Matrix applyToEigenvalues(const Matrix& matrix, float (*function)(float)) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(toEigen(matrix));
    const Eigen::ArrayXf eigenvalues = solver.eigenvalues().array().max(0.0).cast<float>();
    Matrix eigenvectors(matrix.rows, matrix.rows);
    Matrix scaledEigenvectors = eigenvectors;
    for (int c = 0; c < matrix.rows; ++c) {
        const float gain = function(eigenvalues[c]);
        for (int r = 0; r < matrix.rows; ++r) {
            eigenvectors(r, c) = static_cast<float>(solver.eigenvectors()(r, c));
            scaledEigenvectors(r, c) = gain * eigenvectors(r, c);
        }
    }
    return multiplyQuantized(scaledEigenvectors, QuantizedMatrix(eigenvectors));
}

Projection fitSubspace(Matrix samples, int componentCount) {
    std::vector<float> mean(samples.columns);
    addWeightedRows(mean, std::vector<float>(samples.rows, 1.F / samples.rows), samples);
    for (int r = 0; r < samples.rows; ++r) {
        addScaled(samples.row(r), -1, mean);
    }
    // One step of subspace iteration, from the span of the first samples.
    const Matrix loadings =
        multiplyQuantized(orthonormaliseRows(samples.sliceRows(0, componentCount)), QuantizedMatrix(samples));
    const Matrix axes = multiplyQuantized(orthonormaliseRows(loadings), QuantizedMatrix(samples.transposed()));
    // The second orthonormalisation corrects the rounding error of the first.
    return {mean, orthonormaliseRows(orthonormaliseRows(axes))};
}

} // namespace partscope
