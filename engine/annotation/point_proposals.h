#pragma once

// One click, one box.

#include "engine/annotation/prelabelling.h"

namespace partscope {

/// Alternative boxes for the object at the pixel `point`, the most probable first. Those of `detectors` precede the
/// regions of similar tokens, which have no class and require `encoder`. Scores are not comparable.
Proposals proposeBoxesAtPoint(const Detectors& detectors, const std::shared_ptr<const TokenEncoder>& encoder,
                              const FeatureSource& source, Vec2 point);

} // namespace partscope
