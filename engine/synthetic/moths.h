#pragma once

// Synthetic moths. Every species has the same four markings per side and only their positions differ, so classification
// requires spatial relations between parts.

#include "engine/core/geometry.h"
#include "engine/core/image.h"
#include "engine/synthetic/difficulty.h"

#include <string>

namespace partscope {

enum class Marking { Eyespot, Crescent, Blaze, Dots };

struct MothScene {
    struct Part {
        Marking marking;
        Vec2 centre;
    };

    Image image;
    /// Maps wing coordinates (wing tips at x = +-1 approximately; y increases towards the tail) to image coordinates.
    AffineFrame mothFrame;
    std::vector<Part> parts;
};

std::vector<std::string> listMothSpecies();

/// Deterministic for a given `seed`, `speciesIndex` and `sceneIndex`.
MothScene drawMoth(int speciesIndex, int sceneIndex, std::uint64_t seed, const Difficulty& difficulty = {});

} // namespace partscope
