#pragma once

#include "engine/hierarchy/appearance.h"
#include "engine/hierarchy/propagation.h"

#include <map>

namespace partscope {

/// An image's features, quantized for matching against graphs. Holds references to its arguments.
struct Observation {
    const ImageFeatures& features;
    const AppearanceSpace& space;
    const ClassifierOptions& options;
    QuantizedMatrix quantizedDescriptors = space.quantizeDescriptors(features.descriptors);
    /// For a bag of features: the descriptors of random patches by aspect bin, computed on first use.
    mutable std::map<int, QuantizedMatrix> descriptorsByAspect;

    /// The maximum similarity of each word over the regions, and of each region over the words.
    BestMatches matchWords(const ClassGraph& graph) const;
};

Templates createTemplates(const AppearanceSpace& space, const ClassGraph& graph, const std::vector<int>& nodes);

/// The frame of a patch of `size` for a compound at `baseFrame`.
AffineFrame computePatchFrame(const ImagePyramid& pyramid, const AffineFrame& baseFrame, Vec2 size, PatchAxis axis);

/// The observation potentials of eq. 4 for one graph in one image.
class ImageEvidence : public Evidence {
public:
    ImageEvidence(const Observation& observation, const ClassGraph& graph) : observation_(observation), graph_(graph) {}

    std::vector<Kde> computeWordPotentials(const std::vector<int>& words, int maxKernelCount) const override;
    void applyPotentials(const std::vector<int>& compounds, std::vector<Kde>& proposals) const override;

private:
    const Observation& observation_;
    const ClassGraph& graph_;
};

} // namespace partscope
