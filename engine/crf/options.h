#pragma once

#include "engine/core/option_table.h"
#include "engine/features/extractor_registry.h"

#include <algorithm>

namespace partscope {

enum class MapOrder { MapThenPca, PcaThenMap };

/// The initialisers are the `default` preset. createTable() documents each option.
struct DetectorOptions {
    /// Filters covers everything up to the last mining round. A change to a Rescorer option reuses its results.
    enum class Stage { Filters, Rescorer };

    struct DescriptorOptions {
        bool enabled = false;
        /// Principal components per cell, or per block if the extractor is not dense.
        int componentCount = 0;
    };
    /// Parallel to getDetectorDescriptors().
    std::vector<DescriptorOptions> descriptors = mapToVector(getDetectorDescriptors(), [](const Descriptor& entry) {
        return DescriptorOptions{entry.isScanned, entry.componentCount};
    });
    struct Pretrained {
        /// If true, selectDescriptors() sets this group and `descriptors` before training.
        bool isAutomatic = true;
        bool proposesBoxes = true;
        float nodeWeight = 0.5F;
        int tokenCount = 576;
    } pretrained;

    struct Scan {
        int cellSize = 6;
        int cellCount = 64;
        int depth = 32;
        int levelsPerOctave = 4;
        int maxComponentCount = 3;
        int roundCount = 3;
        float ridgePenalty = 0.6F;
        float cost = 1;
        int candidateCount = 10;
        int candidatesPerClass = 4;

    } scan;
    struct Samples {
        int copyCount = 8;
        bool shouldMirror = true;
        int maxWindowCount = 6000;

        /// The training windows per class. A few images contain only a few thousand distinct windows.
        int getClassCapacity(int imageCount, int classCount) const {
            const int totalCount = std::clamp(120 * imageCount, 4200, 150'000);
            return std::min(maxWindowCount, std::max(600, totalCount / classCount));
        }
    } samples;
    struct Blocks {
        int cellSize = 6;
        int maxCellSize = 10;
        int cellCount = 64;
        float contextFraction = 0.25F;
        bool isHierarchical = true;
        bool hasSurround = true;
        MapOrder order = MapOrder::MapThenPca;

    } blocks;
    struct NodeSvms {
        float gamma = 2;
        float cost = 5;
        float geometryWeight = 1;
        int globalComponentCount = 256;
        int localComponentCount = 32;
    } svms;
    struct Crf {
        bool hasLocalNodes = true;
        int roundCount = 3;
        float sparsity = 2;
    } crf;
    struct Postprocessing {
        /// A negative value is replaced before training by one that suits the first stage.
        float filterWeight = -1;

        float nmsIou = 0.4F;
        float nmsContainment = 0.8F;
        bool shouldRegress = true;
    } postprocessing;

    /// Indices into `descriptors`.
    std::vector<int> listEnabledDescriptors() const {
        return filterIndices(sizeOf(descriptors), [this](int d) { return descriptors[d].enabled; });
    }
    bool usesPretrained() const { return descriptors[getPretrainedDescriptorIndex()].enabled; }
    bool usesHandcrafted() const { return sizeOf(listEnabledDescriptors()) > (usesPretrained() ? 1 : 0); }
    bool usesTokenProposals() const { return usesPretrained() && pretrained.proposesBoxes; }
    /// Token proposals fit their objects better than a regression on their features does.
    bool usesRegression() const { return postprocessing.shouldRegress && !usesTokenProposals(); }
    bool mayUsePretrained() const { return pretrained.isAutomatic || usesPretrained(); }
    OptionTable createTable();
};

} // namespace partscope
