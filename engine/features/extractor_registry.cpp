#include "engine/features/extractor_registry.h"

namespace partscope {

#define PARTSCOPE_EXTRACTOR(create, usage) std::shared_ptr<const FeatureExtractor> create();
#include "engine/features/extractors.def"
#undef PARTSCOPE_EXTRACTOR

namespace {

enum class Usage { Classifier, Detector, Both };

Extractors createExtractors(Usage requestedUsage) {
    Extractors extractors;
#define PARTSCOPE_EXTRACTOR(create, usage)                                                                             \
    if (Usage::usage == requestedUsage || Usage::usage == Usage::Both) {                                               \
        extractors.push_back(create());                                                                                \
    }
#include "engine/features/extractors.def"
    return extractors;
}

} // namespace

const Extractors& getClassifierExtractors() {
    static const Extractors extractors = createExtractors(Usage::Classifier);
    return extractors;
}

const std::vector<Descriptor>& getDetectorDescriptors() {
    static const std::vector<Descriptor> descriptors = [] {
        std::vector<Descriptor> result;
        const Extractors extractors = createExtractors(Usage::Detector);
        for (const auto& extractor : extractors) {
            for (int firstChannel = 0; const ChannelGroup& group : extractor->channelGroups()) {
                result.push_back({group, extractor, firstChannel, extractor == extractors.front()});
                firstChannel += group.channelCount;
            }
        }
        return result;
    }();
    return descriptors;
}

} // namespace partscope
