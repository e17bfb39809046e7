#include "engine/io/formats/codecs.h"

#include "engine/core/text.h"

#include <numbers>

namespace partscope {

double roundCoordinate(double coordinate) {
    return std::round(coordinate * 1e6) / 1e6 + 0.0;
}

Box roundBox(const Box& box) {
    return Box::fromCorners(roundCoordinate(box.x0), roundCoordinate(box.y0), roundCoordinate(box.x1),
                            roundCoordinate(box.y1));
}

bool isSameBox(const Box& a, const Box& b) {
    return std::abs(a.x0 - b.x0) + std::abs(a.y0 - b.y0) + std::abs(a.x1 - b.x1) + std::abs(a.y1 - b.y1) < 1e-4;
}

std::string parseClassName(std::string_view text) {
    if (trimWhitespace(text).empty()) {
        throw Error("a box has no class");
    }
    return std::string(trimWhitespace(text));
}

Size toImageSize(double width, double height) {
    const auto isValid = [](double dimension) { return dimension >= 1 && dimension < 1e7; };
    return isValid(width) && isValid(height) ? Size{static_cast<int>(width), static_cast<int>(height)} : Size{};
}

Box computeBoundingBox(const std::vector<double>& coordinates) {
    if (coordinates.size() < 2 || coordinates.size() % 2 != 0) {
        throw Error("a shape has " + formatCount(sizeOf(coordinates), "coordinate"));
    }
    Box box{coordinates[0], coordinates[1], coordinates[0], coordinates[1]};
    for (std::size_t i = 2; i < coordinates.size(); i += 2) {
        box = {std::min(box.x0, coordinates[i]), std::min(box.y0, coordinates[i + 1]), std::max(box.x1, coordinates[i]),
               std::max(box.y1, coordinates[i + 1])};
    }
    return box;
}

namespace {

std::vector<double> rotatePoints(std::vector<double> points, double degrees, double pivotX, double pivotY) {
    const double angle = degrees * std::numbers::pi / 180;
    for (std::size_t i = 0; i < points.size(); i += 2) {
        const double dx = points[i] - pivotX;
        const double dy = points[i + 1] - pivotY;
        points[i] = roundCoordinate(pivotX + dx * std::cos(angle) - dy * std::sin(angle));
        points[i + 1] = roundCoordinate(pivotY + dx * std::sin(angle) + dy * std::cos(angle));
    }
    return points;
}

} // namespace

std::vector<double> rotateCorners(const Box& box, double degrees, double pivotX, double pivotY) {
    return rotatePoints({box.x0, box.y0, box.x1, box.y0, box.x1, box.y1, box.x0, box.y1}, degrees, pivotX, pivotY);
}

Box computeRotatedBounds(const Box& box, double degrees) {
    return degrees == 0 ? roundBox(box) : computeBoundingBox(rotateCorners(box, degrees, box.centreX(), box.centreY()));
}

Annotation createPolygonShape(std::string label, std::vector<double> polygon) {
    const Box box = computeBoundingBox(polygon);
    return {
        .label = std::move(label), .box = box, .polygon = box.isEmpty() ? std::vector<double>() : std::move(polygon)};
}

std::vector<double> approximateEllipse(const Box& box, double degrees) {
    constexpr int kVertexCount = 64;
    std::vector<double> points;
    for (int i = 0; i < kVertexCount; ++i) {
        const double angle = 2 * std::numbers::pi * i / kVertexCount;
        points.insert(points.end(), {box.centreX() + box.width() / 2 * std::cos(angle),
                                     box.centreY() + box.height() / 2 * std::sin(angle)});
    }
    return rotatePoints(std::move(points), degrees, box.centreX(), box.centreY());
}

std::string getBaseName(const std::string& path) {
    return path.substr(path.find_last_of("/\\") + 1);
}

} // namespace partscope
