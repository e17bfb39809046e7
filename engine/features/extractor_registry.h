#pragma once

#include "engine/features/feature_extractor.h"

namespace partscope {

using Extractors = std::vector<std::shared_ptr<const FeatureExtractor>>;

/// In the order of extractors.def.
const Extractors& getClassifierExtractors();

/// One channel group of one of the detector's extractors.
struct Descriptor : ChannelGroup {
    std::shared_ptr<const FeatureExtractor> extractor;
    int firstChannel = 0;
    /// Whether it belongs to the first extractor, which the filters scan.
    bool isScanned = false;
};
const std::vector<Descriptor>& getDetectorDescriptors();

/// An index into getDetectorDescriptors().
inline int getPretrainedDescriptorIndex() {
    return argmax(mapToVector(getDetectorDescriptors(),
                              [](const Descriptor& entry) { return entry.extractor->isPretrained() ? 1 : 0; }));
}

inline const FeatureExtractor& getScannedExtractor() {
    return *getDetectorDescriptors().front().extractor;
}

} // namespace partscope
