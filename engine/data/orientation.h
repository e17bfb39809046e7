#pragma once

#include "engine/core/box.h"

namespace partscope {

/// The transform from stored pixels to the upright image: horizontal mirror and vertical flip, then a 90-degree
/// clockwise rotation.
struct Orientation {
    bool isMirrored = false;
    bool isFlipped = false;
    bool isRotated90 = false;

    Box toUpright(Box storedBox, Size uprightSize) const {
        const Box box = applyFlips(storedBox, transformSize(uprightSize));
        return isRotated90 ? Box{uprightSize.width - box.y1, box.x0, uprightSize.width - box.y0, box.x1} : box;
    }
    Box toStored(Box box, Size uprightSize) const {
        return applyFlips(isRotated90 ? Box{box.y0, uprightSize.width - box.x1, box.y1, uprightSize.width - box.x0}
                                      : box,
                          transformSize(uprightSize));
    }
    /// Converts the stored size to the upright size, or vice versa.
    Size transformSize(Size size) const { return isRotated90 ? Size{size.height, size.width} : size; }
    Box applyFlips(Box box, Size storedSize) const {
        if (isMirrored) {
            box = {storedSize.width - box.x1, box.y0, storedSize.width - box.x0, box.y1};
        }
        return isFlipped ? Box{box.x0, storedSize.height - box.y1, box.x1, storedSize.height - box.y0} : box;
    }
    friend bool operator==(Orientation, Orientation) = default;
};

} // namespace partscope
