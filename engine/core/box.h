#pragma once

#include "engine/core/geometry.h"

#include <algorithm>

namespace partscope {

struct Size {
    int width = 0;
    int height = 0;

    bool isEmpty() const { return width <= 0 || height <= 0; }
    friend bool operator==(Size, Size) = default;
};

/// Coordinates lie on pixel edges of the upright image: the full image is (0, 0, width, height).
struct Box {
    double x0 = 0;
    double y0 = 0;
    double x1 = 0;
    double y1 = 0;

    static Box fromSize(Size imageSize) { return {0, 0, 1.0 * imageSize.width, 1.0 * imageSize.height}; }
    static Box fromCentre(double x, double y, double width, double height) {
        return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
    }
    /// Two opposite corners, in any order.
    static Box fromCorners(double xa, double ya, double xb, double yb) {
        return {std::min(xa, xb), std::min(ya, yb), std::max(xa, xb), std::max(ya, yb)};
    }

    double width() const { return x1 - x0; }
    double height() const { return y1 - y0; }
    double centreX() const { return (x0 + x1) / 2; }
    double centreY() const { return (y0 + y1) / 2; }
    bool isEmpty() const { return std::isnan(width() * height()) || width() <= 0 || height() <= 0; }
    double area() const { return isEmpty() ? 0 : width() * height(); }
    /// sqrt(width * height).
    double size() const { return std::sqrt(area()); }
    double aspect() const { return width() / height(); }

    Box scaled(double factor) const { return fromCentre(centreX(), centreY(), factor * width(), factor * height()); }
    Box translated(double dx, double dy) const { return {x0 + dx, y0 + dy, x1 + dx, y1 + dy}; }
    /// Converts from the coordinates of a grid or image of `sourceSize` to those of one of `targetSize` over the same
    /// area.
    Box rescaled(Size sourceSize, Size targetSize) const {
        const double x = 1.0 * targetSize.width / sourceSize.width;
        const double y = 1.0 * targetSize.height / sourceSize.height;
        return {x * x0, y * y0, x * x1, y * y1};
    }
    Box rounded() const { return {std::round(x0), std::round(y0), std::round(x1), std::round(y1)}; }
    Box intersected(const Box& other) const {
        return {std::max(x0, other.x0), std::max(y0, other.y0), std::min(x1, other.x1), std::min(y1, other.y1)};
    }
    Box intersected(Size imageSize) const { return intersected(fromSize(imageSize)); }
    AffineFrame toFrame() const {
        return {{static_cast<float>(centreX()), static_cast<float>(centreY())},
                Mat2::diagonal(static_cast<float>(width() / 2), static_cast<float>(height() / 2))};
    }

    friend bool operator==(const Box&, const Box&) = default;
};
inline double computeIou(const Box& a, const Box& b) {
    const double intersectionArea = a.intersected(b).area();
    return intersectionArea > 0 ? intersectionArea / (a.area() + b.area() - intersectionArea) : 0;
}

/// The fraction of the area of `box` that lies inside `container`.
inline double computeIntersectionOverArea(const Box& box, const Box& container) {
    return box.isEmpty() ? 0 : box.intersected(container).area() / box.area();
}

/// The fraction of the smaller box that lies inside the other.
inline double computeContainment(const Box& a, const Box& b) {
    return std::max(computeIntersectionOverArea(a, b), computeIntersectionOverArea(b, a));
}

struct Detection {
    int label = 0;
    float score = 0;
    Box box;
    /// Another class has a higher score for the same object.
    bool isRunnerUp = false;
};

} // namespace partscope
