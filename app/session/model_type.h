#pragma once

#include "app/session/dataset_session.h"
#include "engine/core/option_table.h"
#include "engine/runner/engine_thread.h"
#include "engine/synthetic/difficulty.h"

namespace partscope {

/// The operations in which the two model types differ.
struct ModelType {
    /// As in `partscope train NAME`.
    QString name;
    DatasetForm datasetForm;
    QString demoName;
    void (*writeDemo)(const std::filesystem::path&, std::uint64_t, const Workers&, Observer&, const Difficulty&);
    OptionTable (*createOptions)();
    Assignments (*listOptions)(const Snapshot& model);
    bool (*usesPretrained)(const Snapshot& model);
    std::shared_ptr<const Snapshot> (*loadModel)(const std::filesystem::path&);
    void (*saveModel)(const std::filesystem::path&, const Snapshot&);
    /// The job trains on copies of the arguments. All jobs share one trainer, which caches stages between them.
    std::function<EngineThread::Job(DatasetSession&, const Assignments&)> createJob;

    /// A table that owns the options of the preset `presetName` with `assignments` applied. Throws OptionError.
    OptionTable createTable(std::string_view presetName, const Assignments& assignments = {}) const {
        OptionTable table = createOptions();
        table.applyPreset(presetName, assignments);
        return table;
    }
};

ModelType createClassifierType();
ModelType createDetectorType();

} // namespace partscope
