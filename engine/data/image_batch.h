#pragma once

#include "engine/core/progress.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/workers.h"
#include "engine/data/image_files.h"

namespace partscope {

/// Loads each of `images`, which have a path and a name, and calls `function(pixels)` in parallel and then
/// `consume(image, result)` in order. Reports progress under `stageName`; reports and skips unreadable images.
void processImageFiles(const auto& images, const ImageLoader& loadImage, const Workers& workers, Observer& observer,
                       const std::string& stageName, const auto& function, const auto& consume) {
    const auto processImage = [&](int i) { return tryInvoke([&] { return function(loadImage(images[i].path)); }); };
    workers.mapInBatches(sizeOf(images), processImage, [&](int i, auto result) {
        result ? consume(images[i], std::move(*result)) : observer.onInputSkipped(result.error());
        observer.onStepFinished({{{stageName}}, 0, (i + 1.0) / sizeOf(images), images[i].name}, {});
    });
}

} // namespace partscope
