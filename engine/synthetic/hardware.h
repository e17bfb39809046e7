#pragma once

// A synthetic detection scene: annotated nuts, bolts, washers and gears, with unlabelled clutter.

#include "engine/core/image.h"
#include "engine/data/detection_dataset.h"
#include "engine/synthetic/difficulty.h"

namespace partscope {

struct HardwareScene {
    Image image;
    Annotations objects;
};

/// Deterministic for a given `seed` and `sceneIndex`.
HardwareScene drawHardware(int sceneIndex, std::uint64_t seed, const Difficulty& difficulty = {});

} // namespace partscope
