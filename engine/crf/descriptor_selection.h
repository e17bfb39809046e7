#pragma once

// Decides whether a detector uses pretrained descriptors, and how.

#include "engine/core/workers.h"
#include "engine/crf/options.h"
#include "engine/data/image_files.h"

namespace partscope {

class Observer;
struct DetectorRequest;

struct DescriptorSelection {
    /// Otherwise the model is that of the `fast` preset.
    bool usesPretrained = false;
    float nodeWeight = 1;
    int tokenCount = 0;

    void applyToOptions(DetectorOptions& options) const;
};

/// Trains a handcrafted and a pretrained detector on a few of the training images, and compares their cross-validated
/// average precision. `request` has an encoder, and options with pretrained.auto off.
DescriptorSelection selectDescriptors(const DetectorRequest& request, const ImageLoader& loadImage,
                                      const Workers& workers, Observer& observer);

/// A hash of the inputs of selectDescriptors(). For an incremental request, it changes only when the image count
/// doubles or a class is added.
Fingerprint computeSelectionKey(const DetectorRequest& request);

} // namespace partscope
