#pragma once

// Conversions from the engine's images and geometry to Qt types.

#include "engine/core/geometry.h"
#include "engine/core/image.h"
#include "engine/core/matrix.h"

#include <QColor>
#include <QImage>
#include <QTransform>

#include <array>

namespace partscope {

/// Does not copy the pixels: `image` must outlive the result.
inline QImage toQImage(const Image& image) {
    return {reinterpret_cast<const uchar*>(image.pixels.data()), image.width, image.height, QImage::Format_RGB32};
}

/// One pixel of colour `getColour(value)` per element.
QImage toQImage(const Matrix& matrix, auto getColour) {
    QImage image(matrix.columns, matrix.rows, QImage::Format_ARGB32);
    for (int y = 0; y < matrix.rows; ++y) {
        for (int x = 0; x < matrix.columns; ++x) {
            image.setPixelColor(x, y, getColour(matrix(y, x)));
        }
    }
    return image;
}

/// A light colour that contrasts with images and with dark text.
inline QColor getClassColour(int classIndex) {
    constexpr std::array<QRgb, 12> kColours{0x56C8FF, 0xFFB638, 0x4BE3A4, 0xFF8FC8, 0xF5EB5A, 0xB79CFF,
                                            0xFF8A65, 0xA8E65C, 0x62F0E8, 0xE6C9A8, 0x8FB0FF, 0xF0A6FF};
    const auto [cycleIndex, colourIndex] = std::div(std::max(classIndex, 0), static_cast<int>(kColours.size()));
    const QColor baseColour(kColours[colourIndex]);
    return QColor::fromHsv((baseColour.hue() + 17 * cycleIndex) % 360, baseColour.saturation(), baseColour.value());
}

inline QPointF toPoint(Vec2 v) {
    return {v.x, v.y};
}

/// For an Image or a Size.
QSizeF toSize(const auto& value) {
    return QSizeF(value.width, value.height);
}

/// Maps the local coordinates of `frame` to image coordinates.
inline QTransform toTransform(const AffineFrame& frame) {
    return {frame.pose.xx, frame.pose.yx, frame.pose.xy, frame.pose.yy, frame.centre.x, frame.centre.y};
}

} // namespace partscope
