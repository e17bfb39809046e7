#include "engine/features/feature_encoder.h"

namespace partscope {

QuantizedFeatureMap FeatureEncoder::encodeGrid(const FeatureSource& source, Size gridSize, Size padding,
                                               const std::optional<AffineFrame>& region) const {
    QuantizedFeatureMap map({gridSize.width + 2 * padding.width, gridSize.height + 2 * padding.height},
                            projector_.componentCount());
    source.getSampler(extractor_).streamFeatureMap({gridSize, cellSize_, region}, [&](int top, const FeatureMap& band) {
        const Matrix cells = projector_.transform(band.asMatrix());
        const int rowLength = band.columns * map.depth;
        for (int y = 0; y < band.rows; ++y) {
            setCells(map, padding.width, padding.height + top + y,
                     std::span(cells.values).subspan(y * rowLength, rowLength));
        }
    });
    return map;
}

FeatureMap FeatureEncoder::encodeWindow(const FeatureSource& source, const AffineFrame& window, Size shape) const {
    // One cell of padding gives the border cells the same neighbours as in a full feature map.
    const Size paddedShape{shape.width + 2, shape.height + 2};
    const Mat2 growth = Mat2::diagonal(1.F * paddedShape.width / shape.width, 1.F * paddedShape.height / shape.height);
    FeatureMap map = extractWindow(
        encodeGrid(source, paddedShape, {}, AffineFrame{window.centre, window.pose * growth}), 1, 1, shape);
    for (int y = 0; y < shape.height; ++y) {
        for (int x = 0; x < shape.width; ++x) {
            const Vec2 centre = window.toImage({(2.F * x + 1) / shape.width - 1, (2.F * y + 1) / shape.height - 1});
            if (centre.x < 0 || centre.y < 0 || centre.x > source.size().width || centre.y > source.size().height) {
                std::fill_n(map.at(x, y), map.depth, 0.F);
            }
        }
    }
    return map;
}

} // namespace partscope
