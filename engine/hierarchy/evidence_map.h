#pragma once

#include "engine/core/box.h"
#include "engine/core/geometry.h"
#include "engine/core/matrix.h"

namespace partscope {

/// A part of a margin, distributed over a grid on the image. The cells and globalMargin() sum to the margins that were
/// added.
class EvidenceMap {
public:
    EvidenceMap() = default;
    explicit EvidenceMap(Size imageSize);

    /// Distributes `margin` as a Gaussian over `region`, renormalised at the image border.
    void addRegion(const AffineFrame& region, float margin);
    /// Adds evidence that has no position, such as the absence of a node.
    void addGlobal(float margin) { globalMargin_ += margin; }
    /// `other` must have the same image size.
    void addMap(const EvidenceMap& other);

    Size imageSize() const { return imageSize_; }
    float globalMargin() const { return globalMargin_; }
    float computeTotal() const;
    const Matrix& cells() const { return cells_; }

private:
    Size imageSize_;
    Matrix cells_;
    float globalMargin_ = 0;
};

} // namespace partscope
