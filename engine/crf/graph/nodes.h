#pragma once

// Figure 1: the grouping of blocks into the nodes of the CRF.

#include "engine/crf/graph/blocks.h"
#include "engine/numeric/pca.h"

namespace partscope {

inline constexpr std::array kNodeLevelNames{"Local", "Semi-local", "Global", "Surround"};

struct CrfNode {
    /// An index into kNodeLevelNames.
    int level = 0;
    /// As fractions of the window size.
    Box bounds;
};

/// Up to 3 x 3 overlapping local nodes, one node each for the semi-local blocks and the surround, and last the global
/// node.
std::vector<CrfNode> createNodes(const BlockLayout& layout, const DetectorOptions& options);

/// Consecutive columns of a window's feature vector.
struct ColumnRange {
    int offset = 0;
    int length = 0;
};

/// Each node has one SVM per family of descriptors.
struct DescriptorFamily {
    bool isPretrained = false;
    /// The weights of all families sum to 1.
    float priorWeight = 1;
};

/// The enabled families, handcrafted first.
std::vector<DescriptorFamily> listDescriptorFamilies(const DetectorOptions& options);

/// The features of `family` in the blocks of the level of `node` that lie within its bounds. The global node has all
/// three levels.
std::vector<ColumnRange> listNodeColumns(const CrfNode& node, const BlockLayout& layout, DescriptorFamily family);

/// One row per row of `vectors`, with the columns of `ranges`.
Matrix gatherColumnRanges(const Matrix& vectors, std::span<const ColumnRange> ranges);

/// The input space of a node's SVMs: some columns of a window's feature vector, reduced by PCA.
class NodeSubspace {
public:
    NodeSubspace() = default;
    /// `projection` has no axes if the columns are only scaled, by `scale`.
    NodeSubspace(std::vector<ColumnRange> ranges, Projection projection, float scale = 1)
        : ranges_(std::move(ranges)), projection_(std::move(projection)), scale_(scale), projector_(projection_) {}

    const std::vector<ColumnRange>& ranges() const { return ranges_; }
    const Projection& projection() const { return projection_; }
    float scale() const { return scale_; }
    int columnCount() const { return sumOf(ranges_, 0, &ColumnRange::length); }
    int dimensionCount() const { return projection_.axes.rows > 0 ? projection_.axes.rows : columnCount(); }

    /// One point per row of `vectors`.
    Matrix projectWindows(const Matrix& vectors) const;
    /// The transpose of projectWindows(): converts weights on a point into weights on a vector of `vectorLength`
    /// columns.
    std::vector<float> backProjectWeights(std::span<const float> weights, int vectorLength) const;

private:
    std::vector<ColumnRange> ranges_;
    Projection projection_;
    float scale_ = 1;
    Projector projector_{projection_};
};

} // namespace partscope
