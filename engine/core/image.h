#pragma once

#include "engine/core/box.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace partscope {

/// Red, green and blue on the scale 0 to 255.
struct Colour {
    float red = 0;
    float green = 0;
    float blue = 0;

    friend Colour operator+(Colour a, Colour b) { return {a.red + b.red, a.green + b.green, a.blue + b.blue}; }
    friend Colour operator*(Colour a, Colour b) { return {a.red * b.red, a.green * b.green, a.blue * b.blue}; }
    friend Colour operator*(float s, Colour a) { return {s * a.red, s * a.green, s * a.blue}; }

    static Colour unpack(std::uint32_t pixel) {
        const auto extractChannel = [pixel](unsigned shift) { return static_cast<float>((pixel >> shift) & 0xFFU); };
        return {extractChannel(16), extractChannel(8), extractChannel(0)};
    }
    std::uint32_t pack() const {
        const auto toByte = [](float x) { return static_cast<std::uint32_t>(std::clamp(x + 0.5F, 0.F, 255.F)); };
        return 0xFF000000U | toByte(red) << 16U | toByte(green) << 8U | toByte(blue);
    }
};

inline Colour interpolateColour(Colour from, Colour to, float fraction) {
    return (1 - fraction) * from + fraction * to;
}

/// An upright, opaque image. Pixels are 0xFFRRGGBB, the layout of QImage::Format_RGB32.
struct Image {
    int width = 0;
    int height = 0;
    std::vector<std::uint32_t> pixels;

    Image() = default;
    Image(int columnCount, int rowCount)
        : width(columnCount), height(rowCount), pixels(static_cast<std::size_t>(columnCount) * rowCount, 0xFF000000U) {}

    Size size() const { return {width, height}; }
    bool isEmpty() const { return pixels.empty(); }
    std::uint32_t& at(int x, int y) { return pixels[static_cast<std::size_t>(y) * width + x]; }
    std::uint32_t at(int x, int y) const { return pixels[static_cast<std::size_t>(y) * width + x]; }

    void paste(const Image& source, int left, int top) {
        for (int y = 0; y < source.height; ++y) {
            std::copy_n(source.pixels.begin() + y * source.width, source.width, &at(left, top + y));
        }
    }

    friend bool operator==(const Image&, const Image&) = default;
};

} // namespace partscope
