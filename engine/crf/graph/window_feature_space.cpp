#include "engine/crf/graph/window_feature_space.h"

#include "engine/numeric/dot_products.h"
#include "engine/numeric/kernel_maps.h"
#include "engine/numeric/statistics.h"

#include <map>

namespace partscope {
namespace {

/// 0 is plain PCA, and 1 is full whitening.
constexpr float kWhiteningExponent = 0.5F;
/// The weight of the coarser levels in the distance between two windows.
constexpr float kCoarseLevelWeight = 0.7F;

/// Per descriptor, one row per cell of each level if its extractor is dense, else one row per block.
using DescriptorMatrices = std::vector<Matrix>;

/// A region is 1.5 times the size of its block: 3 x 3 cells centred on a 2 x 2 block.
FeatureMap describeBlocks(const FeatureSampler& sampler, const AffineFrame& window, const BlockLayout& layout,
                          bool shouldClip) {
    const Matrix rows = sampler.describeRegions(mapToVector(layout.blocks, [&](const BlockLayout::Block& block) {
        const Box bounds = layout.getBlockBounds(block);
        const Box region = bounds.scaled(bounds.area() < 1 ? 1.5 : 1);
        const AffineFrame localFrame = (shouldClip && bounds.area() < 1 ? region.intersected(Size{1, 1}) : region)
                                           .translated(-0.5, -0.5)
                                           .toFrame();
        return AffineFrame{window.toImage(2 * localFrame.centre), window.pose * (2 * localFrame.pose)};
    }));
    return {{rows.rows, 1}, rows};
}

std::vector<FeatureMap> describeCells(const FeatureSampler& sampler, const AffineFrame& window,
                                      const BlockLayout& layout, int cellSize) {
    std::vector<FeatureMap> maps = sampler.sampleGrid({layout.gridSize, cellSize, window}, layout.levelCount);
    if (layout.blocks.back().level == BlockLayout::kSurroundLevel) {
        maps.append_range(sampler.sampleGrid(
            {BlockLayout::kSurroundShape, cellSize, AffineFrame{window.centre, 2 * window.pose}}, 1));
    }
    return maps;
}

DescriptorMatrices computeRawDescriptors(const WindowFeatureSpace& space, const FeatureSource& source,
                                         const Window& window, const BlockLayout& layout,
                                         const DetectorOptions& options) {
    const AffineFrame frame = space.getContextFrame(window);
    DescriptorMatrices matrices(options.descriptors.size());
    std::map<const FeatureExtractor*, std::vector<FeatureMap>> mapsByExtractor;
    for (const int d : options.listEnabledDescriptors()) {
        const Descriptor& descriptor = getDetectorDescriptors()[d];
        const bool isPretrained = descriptor.extractor->isPretrained();
        const FeatureExtractor& extractor = isPretrained ? *space.pretrainedExtractor : *descriptor.extractor;
        std::vector<FeatureMap>& maps = mapsByExtractor[&extractor];
        if (maps.empty()) {
            const FeatureSampler& sampler = source.getSampler(extractor);
            maps = extractor.isDense() ? describeCells(sampler, frame, layout, space.cellSize)
                                       : std::vector{describeBlocks(sampler, frame, layout, space.shouldClipRegions)};
        }
        matrices[d] = gatherChannels(maps, descriptor.firstChannel,
                                     isPretrained ? extractor.channelCount() : descriptor.channelCount);
        if (descriptor.isHistogram && options.blocks.order == MapOrder::MapThenPca) {
            matrices[d] = mapChiSquared(matrices[d]);
        }
    }
    return matrices;
}

/// Copies the cells of each block feature, in row-major order, to its offset in `vector`.
void packFeatures(const DescriptorMatrices& descriptors, const BlockLayout& layout, std::span<float> vector) {
    for (const BlockLayout::BlockFeature& feature : layout.features) {
        const Matrix& rows = descriptors[feature.descriptorIndex];
        if (!getDetectorDescriptors()[feature.descriptorIndex].extractor->isDense()) {
            std::ranges::copy(rows.row(feature.blockIndex), &vector[feature.offset]);
            continue;
        }
        const BlockLayout::Block& block = layout.blocks[feature.blockIndex];
        const int rowLength = block.shape.width * rows.columns;
        for (int y = 0; y < block.shape.height; ++y) {
            std::copy_n(rows.row(layout.getCellIndex(block.level, block.x, block.y + y)).data(), rowLength,
                        &vector[feature.offset + y * rowLength]);
        }
    }
}

} // namespace

AffineFrame Window::toFrame() const {
    const AffineFrame uprightFrame = box.toFrame();
    return {uprightFrame.centre, Mat2::rotation(angle) * uprightFrame.pose * Mat2::diagonal(isMirrored ? -1 : 1, 1)};
}

AffineFrame WindowFeatureSpace::getContextFrame(const Window& window) const {
    return Window{window.box.scaled(1 + contextFraction), window.isMirrored, window.angle}.toFrame();
}

void WindowFeatureSpace::fitProjections(const std::vector<Example>& examples, const DetectorOptions& options) {
    const BlockLayout layout = createLayout(options);
    DescriptorMatrices samples(projections.size());
    for (const Example& example : examples) {
        const auto matrices = computeRawDescriptors(*this, *example.source, example.window, layout, options);
        for (int d = 0; d < sizeOf(samples); ++d) {
            samples[d].appendRows(matrices[d]);
        }
    }
    for (const int d : options.listEnabledDescriptors()) {
        projections[d] = fitPca(samples[d], options.descriptors[d].componentCount, kWhiteningExponent);
        scaleValues(projections[d].axes.values, getDetectorDescriptors()[d].kernelWeight);
    }

    scale = 1;
    Matrix vectors;
    for (const Example& example : examples) {
        vectors.appendRows(computeFeatures(*example.source, {example.window}, options));
    }
    const auto variance = sumOf(computeColumnMoments(vectors.sliceColumns(0, layout.length)), 1e-3, &Moments::variance);
    scale = static_cast<float>(std::sqrt(2 / std::max(variance, 1.0)));
}

Matrix WindowFeatureSpace::computeFeatures(const FeatureSource& source, const std::vector<Window>& windows,
                                           const DetectorOptions& options) const {
    const BlockLayout layout = createLayout(options);
    const std::vector<Projector> projectors(projections.begin(), projections.end());
    Matrix vectors(sizeOf(windows), layout.length + kGeometryLength);
    for (int w = 0; w < vectors.rows; ++w) {
        DescriptorMatrices descriptors = computeRawDescriptors(*this, source, windows[w], layout, options);
        for (const int d : options.listEnabledDescriptors()) {
            Matrix rows = projectors[d].transform(descriptors[d]);
            descriptors[d] = options.blocks.order == MapOrder::PcaThenMap ? mapChiSquared(rows) : std::move(rows);
        }
        packFeatures(descriptors, layout, vectors.row(w));
        for (const BlockLayout::BlockFeature& feature : layout.features) {
            const float weight = layout.blocks[feature.blockIndex].level > 0 ? kCoarseLevelWeight * scale : scale;
            scaleValues(vectors.row(w).subspan(feature.offset, feature.length), weight);
        }
        const Box& box = windows[w].box;
        const auto toLogLength = [&](double length) {
            return std::log(static_cast<float>(length) * windows[w].pixelScale);
        };
        const std::array logLengths{toLogLength(box.width()), toLogLength(box.height()),
                                    toLogLength(Box::fromSize(source.size()).size())};
        for (int g = 0; g < kGeometryLength; ++g) {
            vectors(w, layout.length + g) = dot(geometryWeights[g], logLengths);
        }
    }
    return vectors;
}

} // namespace partscope
