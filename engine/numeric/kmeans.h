#pragma once

#include "engine/core/random.h"
#include "engine/core/workers.h"
#include "engine/numeric/dot_products.h"

namespace partscope {

/// Lloyd's algorithm, one iteration per call so that progress can be displayed. `points` must outlive this object.
class KMeans {
public:
    /// Initialises the centres at distinct random points. Unlike k-means++, this favours dense regions over outliers.
    KMeans(const Matrix& points, int clusterCount, Random random);

    /// Assigns each point to its nearest centre and updates the centres. Returns the number of reassigned points.
    int iterate(const Workers& workers);

    const Matrix& centres() const { return centres_; }
    const std::vector<int>& assignments() const { return assignments_; }
    /// Squared distance of a point from its cluster's centre.
    float computeSquaredDistance(int pointIndex) const;
    double computeInertia() const;
    /// The Bayesian information criterion for spherical Gaussians with one shared variance; larger is better.
    double computeBic() const;

private:
    void updateCentres();

    const Matrix& points_;
    std::vector<QuantizedMatrix> chunks_;
    Random random_;
    Matrix centres_;
    std::vector<int> assignments_;
    std::vector<int> clusterSizes_;
};

} // namespace partscope
