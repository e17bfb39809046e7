#pragma once

// Coordinates lie on pixel edges: (0, 0) is the top left corner of the image, x increases rightwards and y downwards.

#include <cmath>
#include <numbers>

namespace partscope {

inline constexpr float kPi = std::numbers::pi_v<float>;

struct Vec2 {
    float x = 0;
    float y = 0;

    friend Vec2 operator+(Vec2 a, Vec2 b) { return {a.x + b.x, a.y + b.y}; }
    friend Vec2 operator-(Vec2 a, Vec2 b) { return {a.x - b.x, a.y - b.y}; }
    friend Vec2 operator*(float s, Vec2 a) { return {s * a.x, s * a.y}; }
    friend bool operator==(Vec2, Vec2) = default;

    float dot(Vec2 other) const { return x * other.x + y * other.y; }
    float squaredLength() const { return dot(*this); }
    float length() const { return std::sqrt(squaredLength()); }
};

/// The matrix [xx xy; yx yy].
struct Mat2 {
    float xx = 1;
    float xy = 0;
    float yx = 0;
    float yy = 1;

    static Mat2 diagonal(float x, float y) { return {x, 0, 0, y}; }
    static Mat2 scaling(float s) { return diagonal(s, s); }
    /// The similarity transform that maps (1, 0) to `axis`.
    static Mat2 similarity(Vec2 axis) { return {axis.x, -axis.y, axis.y, axis.x}; }
    static Mat2 rotation(float angle) { return similarity({std::cos(angle), std::sin(angle)}); }
    static Mat2 outerProduct(Vec2 v) { return {v.x * v.x, v.x * v.y, v.x * v.y, v.y * v.y}; }

    friend bool operator==(Mat2, Mat2) = default;
    friend Mat2 operator+(Mat2 a, Mat2 b) { return {a.xx + b.xx, a.xy + b.xy, a.yx + b.yx, a.yy + b.yy}; }
    friend Mat2 operator*(float s, Mat2 a) { return {s * a.xx, s * a.xy, s * a.yx, s * a.yy}; }
    friend Vec2 operator*(Mat2 a, Vec2 v) { return {a.xx * v.x + a.xy * v.y, a.yx * v.x + a.yy * v.y}; }
    friend Mat2 operator*(Mat2 a, Mat2 b) {
        return {a.xx * b.xx + a.xy * b.yx, a.xx * b.xy + a.xy * b.yy, a.yx * b.xx + a.yy * b.yx,
                a.yx * b.xy + a.yy * b.yy};
    }

    Vec2 xAxis() const { return {xx, yx}; }
    Vec2 yAxis() const { return {xy, yy}; }
    float trace() const { return xx + yy; }
    float determinant() const { return xx * yy - xy * yx; }
    /// The geometric mean of the singular values.
    float scale() const { return std::sqrt(std::abs(determinant())); }
    Mat2 transposed() const { return {xx, yx, xy, yy}; }
    Mat2 inverse() const { return (1 / determinant()) * Mat2{yy, -xy, -yx, xx}; }
    /// M * covariance * M^T.
    Mat2 transformCovariance(Mat2 covariance) const { return *this * covariance * transposed(); }
    /// The symmetric square root of a positive definite matrix.
    Mat2 squareRoot() const { return (1 / std::sqrt(trace() + 2 * scale())) * (*this + scaling(scale())); }
};

inline float computeSquaredMahalanobis(Vec2 offset, Mat2 covariance) {
    return offset.dot(covariance.inverse() * offset);
}

/// An affine region: `pose` maps the square [-1, 1]^2 to the patch around `centre`.
struct AffineFrame {
    Vec2 centre;
    Mat2 pose;

    float radius() const { return pose.scale(); }
    Vec2 toImage(Vec2 localPoint) const { return centre + pose * localPoint; }
    Vec2 toLocal(Vec2 point) const { return pose.inverse() * (point - centre); }
};

} // namespace partscope
