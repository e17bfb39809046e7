#pragma once

namespace partscope {

/// The difficulty of a synthetic scene. Each field is a multiplier; 1 is the default.
struct Difficulty {
    float clutter = 1;
    float occlusion = 1;
    float rotation = 1;

    friend bool operator==(const Difficulty&, const Difficulty&) = default;
};

} // namespace partscope
