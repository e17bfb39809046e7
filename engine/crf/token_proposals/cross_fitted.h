#pragma once

#include "engine/crf/graph/kernel_training.h"

#include <array>

namespace partscope {

/// Element f < kFoldCount was fitted without the images of fold f, so that its outputs on them are like those on unseen
/// images. The last was fitted on all.
template <class Model>
using CrossFitted = std::array<Model, kFoldCount + 1>;

} // namespace partscope
