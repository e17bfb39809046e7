#include "tests/support/samples.h"

#include "engine/core/result.h"

#include <hwy/targets.h>

namespace partscope {

Matrix sampleNormalMatrix(Random& random, int rowCount, int columnCount) {
    Matrix matrix(rowCount, columnCount);
    std::ranges::generate(matrix.values, [&] { return random.sampleNormal(); });
    return matrix;
}

Image renderImage(int width, int height, const std::function<Colour(Vec2)>& computeColour) {
    Image image(width, height);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            image.at(x, y) = computeColour({x + 0.5F, y + 0.5F}).pack();
        }
    }
    return image;
}

Image warpImage(const Image& image, Mat2 transform) {
    const Vec2 centre{image.width / 2.F, image.height / 2.F};
    const auto getPixel = [&](int x, int y) {
        return Colour::unpack(image.at(std::clamp(x, 0, image.width - 1), std::clamp(y, 0, image.height - 1)));
    };
    return renderImage(image.width, image.height, [&](Vec2 point) {
        const Vec2 source = centre + transform.inverse() * (point - centre) - Vec2{0.5F, 0.5F};
        const int x = static_cast<int>(std::floor(source.x));
        const int y = static_cast<int>(std::floor(source.y));
        return interpolateColour(interpolateColour(getPixel(x, y), getPixel(x + 1, y), source.x - x),
                                 interpolateColour(getPixel(x, y + 1), getPixel(x + 1, y + 1), source.x - x),
                                 source.y - y);
    });
}

float changeOption(const Option& option, const OptionTable& table) {
    const float value = option.getValue();
    const bool isReal = option.kind == Option::Kind::Real;
    const float half = isReal ? value / 2 : std::floor(value / 2);
    for (const float candidate : {half, isReal ? value + 0.25F : value + 1, value + 2, value - 1}) {
        option.setValue(candidate);
        if (option.getValue() != value && tryInvoke([&] { table.validate(); })) {
            return value;
        }
    }
    throw Error("no other valid value for " + option.key);
}

void forEachInstructionSet(const std::function<void()>& testBody) {
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        testBody();
    }
    hwy::SetSupportedTargetsForTest(0);
}

} // namespace partscope
