#pragma once

#include "engine/data/detection_dataset.h"
#include "engine/hierarchy/trainer.h"

namespace partscope {

/// Writes DIRECTORY/<species>/<index>.png for each index in [firstIndex, endIndex).
void writeMoths(const std::filesystem::path& directory, const std::vector<int>& species, int firstIndex, int endIndex);

/// Writes DIRECTORY/<index>.png with one moth for each index in [firstIndex, endIndex), and VOC XML for indices below
/// `labelledEnd`. Returns the ground truth.
std::vector<AnnotatedImage> writeMothBoxes(const std::filesystem::path& directory, int firstIndex, int endIndex,
                                           int labelledEnd);

/// Options that train a three-level hierarchy in under a second.
ClassifierOptions createFastOptions();

/// Records a trainer's progress and skipped-input callbacks.
struct RecordingObserver : Observer {
    void onStepFinished(const Progress& progress, const SnapshotFactory& /*snapshot*/) override {
        steps.push_back(progress);
    }
    void onInputSkipped(const std::string& message) override { skipMessages += message + "\n"; }

    std::vector<Progress> steps;
    std::string skipMessages;
};

/// Returns the serialised model, for byte-wise comparison.
std::string serialiseModel(const ClassifierSnapshot& snapshot);

} // namespace partscope
