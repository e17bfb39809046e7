#pragma once

#include "engine/core/lru_cache.h"
#include "engine/hierarchy/trainer.h"

namespace partscope {

/// Decides whether a classifier uses pretrained descriptors, and caches the decision.
class DescriptorSelector {
public:
    /// The options of `request` with pretrained.auto off. If it was on, they name the pretrained descriptor if its
    /// pooled features classify a sample of the training images better than the handcrafted ones. An automatic word
    /// count is replaced by that for the descriptor.
    ClassifierOptions resolveOptions(const ClassifierRequest& request, const ImageLoader& loadImage,
                                     const Workers& workers, Observer& observer);

private:
    ClassifierOptions selectDescriptor(const ClassifierRequest& request, const ImageLoader& loadImage,
                                       const Workers& workers, Observer& observer);

    LruCache<bool> decisions_;
};

} // namespace partscope
