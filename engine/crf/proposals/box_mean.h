#pragma once

#include "engine/core/box.h"

namespace partscope {

/// Box voting: the score-weighted mean of overlapping boxes averages out their localisation errors.
class BoxMean {
public:
    void addBox(const Box& box, double weight) {
        sum_ = {sum_.x0 + weight * box.x0, sum_.y0 + weight * box.y0, sum_.x1 + weight * box.x1,
                sum_.y1 + weight * box.y1};
        totalWeight_ += weight;
    }

    Box getBox() const {
        return {sum_.x0 / totalWeight_, sum_.y0 / totalWeight_, sum_.x1 / totalWeight_, sum_.y1 / totalWeight_};
    }

private:
    Box sum_;
    double totalWeight_ = 0;
};

} // namespace partscope
