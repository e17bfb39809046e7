#pragma once

// Section 2.2: the PCA-reduced feature vector of a window, whose dot product approximates a chi-squared kernel.

#include "engine/crf/graph/blocks.h"
#include "engine/numeric/pca.h"

namespace partscope {

/// A box for feature extraction, optionally mirrored and rotated by `angle` radians.
struct Window {
    Box box;
    bool isMirrored = false;
    float angle = 0;
    /// See Candidate::pixelScale.
    float pixelScale = 1;

    AffineFrame toFrame() const;
};

/// Shared by all classes.
struct WindowFeatureSpace {
    static constexpr int kGeometryLength = 2;

    Size gridSize;
    /// In pixels of the resampled window.
    int cellSize = 0;
    /// From the options, or 0 for a crop dataset, which has no context and no meaningful object size.
    float contextFraction = 0;
    /// The weights of the geometry features on ln(box width), ln(box height) and ln(image size).
    std::array<std::array<float, 3>, kGeometryLength> geometryWeights{};
    /// Parallel to getDetectorDescriptors(); empty for a disabled descriptor.
    std::vector<Projection> projections = std::vector<Projection>(getDetectorDescriptors().size());
    /// Whether the region that describes a block is clipped to the window, outside which a training crop has no pixels.
    bool shouldClipRegions = true;
    bool hasSurround = false;
    /// Scales the feature vectors to a total variance of about 2.
    float scale = 1;
    /// The model's instance, which replaces the registered one. Not serialised.
    std::shared_ptr<const FeatureExtractor> pretrainedExtractor;

    struct Example {
        const FeatureSource* source = nullptr;
        Window window;
    };
    BlockLayout createLayout(const DetectorOptions& options) const { return {gridSize, options, hasSurround}; }

    /// Sets `projections` and `scale`.
    void fitProjections(const std::vector<Example>& examples, const DetectorOptions& options);

    /// The frame of `window`, enlarged by `contextFraction`.
    AffineFrame getContextFrame(const Window& window) const;
    /// One row per window: the block features, then the geometry features.
    Matrix computeFeatures(const FeatureSource& source, const std::vector<Window>& windows,
                           const DetectorOptions& options) const;
};

} // namespace partscope
