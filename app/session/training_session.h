#pragma once

#include "app/session/job_runner.h"
#include "app/session/model_type.h"

namespace partscope {

/// The state of one model type: its options, its training run, the final model and the frames of the timeline.
class TrainingSession : public QObject {
    Q_OBJECT

public:
    using SnapshotPointer = std::shared_ptr<const Snapshot>;
    struct Frame {
        SnapshotPointer snapshot;
        QString step;
    };

    TrainingSession(ModelType type, DatasetSession& dataset);

    const ModelType& type() const { return type_; }
    DatasetSession& dataset() const { return dataset_; }
    JobRunner& runner() { return runner_; }

    /// The options of the next run.
    const Assignments& options() const { return options_; }
    /// Applies `assignments` to the preset. Throws OptionError.
    void setOptions(std::string_view presetName, const Assignments& assignments = {});

    /// Whether options() differ from those that the model was requested with.
    bool haveOptionsChanged() const { return options_ != requestedOptions_; }
    /// The name of the preset that equals options(); empty if there is none.
    QString findPresetName() const;
    /// The command line that reproduces the model or, if there is none, the next run.
    QString formatCommandLine() const;

    /// Reads the latest requested dataset again, to include changed files, and trains on it. No effect during a run.
    void startTraining(bool startPaused);
    void openAndTrain(const std::filesystem::path& path);
    /// Generates this model type's demo dataset in the cache directory, opens it and trains on it.
    void openDemo(const Difficulty& difficulty);
    void openModel(const std::filesystem::path& file);

    /// The last model that was trained or loaded; it is restored after an interrupted run. May be null.
    const SnapshotPointer& model() const { return model_; }
    bool isLoadedFromFile() const { return isLoadedFromFile_; }
    /// The outcome of the last run, or the file that the model was loaded from.
    const QString& statusText() const { return statusText_; }

    /// Evenly spaced snapshots of the last completed run, ending with the model. Empty during a run.
    std::span<const Frame> frames() const { return runner_.isBusy() ? std::span<const Frame>() : frames_; }
    int frameIndex() const { return frameIndex_; }
    void seekToFrame(int frameIndex);

Q_SIGNALS:
    /// The options, the status text or the frames have changed.
    void changed();
    /// The views should show `snapshot`: a training step or, with `isFinal`, the model, which may be null.
    void snapshotChanged(const partscope::TrainingSession::SnapshotPointer& snapshot, bool isFinal);
    /// The model or its dataset was replaced. `isNewRun` is true after training.
    void modelChanged(bool isNewRun);
    void modelOpened(const std::filesystem::path& file);
    /// `isNewDataset` is true if another dataset than the previous one was read.
    void datasetChanged(bool isNewDataset);
    void trainingStarted(bool startPaused);
    void failed(const QString& message);

protected:
    /// For a change that needs no retraining, such as a new threshold.
    void replaceModel(SnapshotPointer model);

private:
    void runTraining(bool startPaused);
    void onDatasetChanged();
    void recordFrame(const SnapshotPointer& snapshot);
    void publishModel(bool isNewRun);

    ModelType type_;
    DatasetSession& dataset_;
    std::filesystem::path datasetPath_;
    Assignments options_;
    /// The options before training resolved them.
    Assignments requestedOptions_;
    SnapshotPointer model_;
    bool isLoadedFromFile_ = false;
    QString statusText_;
    std::vector<Frame> frames_;
    int frameIndex_ = 0;
    /// One of every `frameStride_` snapshots becomes a frame.
    int frameStride_ = 1;
    int snapshotCount_ = 0;
    JobRunner runner_;
    TaskQueue fileQueue_{[this](const QString& message) { Q_EMIT failed(message); }};
};

} // namespace partscope
