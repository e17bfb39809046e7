#include "app/session/training_session.h"

#include "engine/io/files.h"
#include "widgets/base/ui_text.h"

#include <QStandardPaths>

namespace partscope {

namespace fs = std::filesystem;

namespace {

/// The assignments of `options` that differ from those of the preset.
Assignments listDifferences(const ModelType& type, const Preset& preset, const Assignments& options) {
    const Assignments values = type.createTable(preset.name).listAssignments();
    return filterToVector(options, [&](const std::string& option) { return !std::ranges::contains(values, option); });
}

} // namespace

TrainingSession::TrainingSession(ModelType type, DatasetSession& dataset)
    : type_(std::move(type)), dataset_(dataset), options_(type_.createOptions().listAssignments()),
      runner_(dataset.workers()) {
    connect(&dataset, &DatasetSession::formChanged, this, [this](DatasetForm form) {
        if (form == type_.datasetForm) {
            onDatasetChanged();
        }
    });
    connect(&runner_, &JobRunner::stateChanged, this, &TrainingSession::changed);
    connect(&runner_, &JobRunner::snapshotReceived, this, &TrainingSession::recordFrame);
    connect(&runner_, &JobRunner::jobInterrupted, this, [this](const QString& errorMessage) {
        if (!errorMessage.isEmpty()) {
            Q_EMIT failed(errorMessage);
        }
        statusText_ = (errorMessage.isEmpty() ? Ui::tr("Stopped.") : Ui::tr("Training failed.")) +
                      (model_ ? Ui::tr(" The previous model was restored.") : "");
        frames_.clear();
        model_ ? publishModel(false) : changed();
    });
}

void TrainingSession::setOptions(std::string_view presetName, const Assignments& assignments) {
    options_ = type_.createTable(presetName, assignments).listAssignments();
    Q_EMIT changed();
}

QString TrainingSession::findPresetName() const {
    const std::vector<Preset> presets = type_.createOptions().presets;
    const auto it = std::ranges::find_if(
        presets, [&](const Preset& preset) { return listDifferences(type_, preset, options_).empty(); });
    return it == presets.end() ? QString() : toQString(it->name);
}

QString TrainingSession::formatCommandLine() const {
    const auto formatFlags = [&](const Preset& preset) {
        const Assignments differences = listDifferences(type_, preset, model_ ? type_.listOptions(*model_) : options_);
        return toQString((preset.assignments.empty() ? "" : " --preset " + preset.name) +
                         (differences.empty() ? "" : " --set " + joinStrings(differences, " --set ")));
    };
    return QString("partscope train %1 '%2' --out model.psm --holdout %3%4")
        .arg(type_.name, toQString(datasetPath_).replace("'", R"('\'')"),
             QString::number(DatasetSession::kHoldoutFraction),
             std::ranges::min(mapToVector(type_.createOptions().presets, formatFlags), {}, &QString::size));
}

void TrainingSession::startTraining(bool startPaused) {
    if (!runner_.hasActiveJob()) {
        dataset_.reloadForm(type_.datasetForm, [this, startPaused] { runTraining(startPaused); });
    }
}

void TrainingSession::openAndTrain(const fs::path& path) {
    dataset_.openDataset(path, type_.datasetForm, [this] { runTraining(false); });
}

void TrainingSession::openDemo(const Difficulty& difficulty) {
    const auto suffix = QString(" %1 %2 %3").arg(difficulty.clutter).arg(difficulty.occlusion).arg(difficulty.rotation);
    const fs::path directory = toPath(QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/generated " +
                                      type_.demoName + (difficulty == Difficulty() ? "" : suffix));
    const auto generateDataset = [=, writeDemo = type_.writeDemo](const Workers& workers, Observer& observer) {
        writeDemo(directory, 0, workers, observer, difficulty);
        return nullptr;
    };
    frames_.clear();
    runner_.startJob(generateDataset, [this, directory](const auto&, double) { openAndTrain(directory); });
}

void TrainingSession::runTraining(bool startPaused) {
    frames_.clear();
    snapshotCount_ = 0;
    frameStride_ = 1;
    const auto onFinished = [this, options = options_](const SnapshotPointer& model, double elapsedSeconds) {
        model_ = model;
        requestedOptions_ = options;
        isLoadedFromFile_ = false;
        statusText_ = Ui::tr("Trained in %1 s on %2 descriptors.")
                          .arg(formatNumber(elapsedSeconds, 1),
                               type_.usesPretrained(*model) ? Ui::tr("pretrained") : Ui::tr("handcrafted"));
        frames_.push_back({model, Ui::tr("Final model")});
        publishModel(true);
    };
    runner_.startJob(type_.createJob(dataset_, options_), onFinished, startPaused);
    Q_EMIT trainingStarted(startPaused);
}

void TrainingSession::openModel(const fs::path& file) {
    fileQueue_.cancel();
    const auto loadModel = [file, load = type_.loadModel](const Workers&) { return load(file); };
    fileQueue_.enqueue(loadModel, [this, file](SnapshotPointer model) {
        runner_.cancelJob();
        model_ = std::move(model);
        options_ = requestedOptions_ = type_.listOptions(*model_);
        isLoadedFromFile_ = true;
        statusText_ = Ui::tr("Opened %1.").arg(toQString(file.filename()));
        frames_.clear();
        publishModel(false);
        Q_EMIT modelOpened(file);
    });
}

void TrainingSession::onDatasetChanged() {
    // The run and the model outlive a dataset that another page opens, until it is read for this model type.
    const bool isNewDataset =
        dataset_.hasForm(type_.datasetForm) && std::exchange(datasetPath_, dataset_.path()) != dataset_.path();
    if (isNewDataset) {
        runner_.cancelJob();
        frames_.clear();
    }
    // A model that was loaded from a file is applied to the new dataset.
    if (isNewDataset && !isLoadedFromFile_) {
        model_ = nullptr;
        statusText_.clear();
    }
    Q_EMIT datasetChanged(isNewDataset);
    runner_.hasActiveJob() ? changed() : publishModel(false);
}

void TrainingSession::recordFrame(const SnapshotPointer& snapshot) {
    constexpr int kMaxFrameCount = 40;
    if (snapshotCount_++ % frameStride_ == 0) {
        frames_.push_back({snapshot, toQString(runner_.step())});
    }
    if (sizeOf(frames_) == kMaxFrameCount) {
        frames_ = frames_ | std::views::stride(2) | std::ranges::to<std::vector>();
        frameStride_ *= 2;
    }
    Q_EMIT snapshotChanged(snapshot, false);
}

void TrainingSession::seekToFrame(int frameIndex) {
    frameIndex_ = frameIndex;
    Q_EMIT snapshotChanged(frames_.at(frameIndex).snapshot, frameIndex + 1 == sizeOf(frames_));
    Q_EMIT changed();
}

void TrainingSession::replaceModel(SnapshotPointer model) {
    model_ = std::move(model);
    if (!frames().empty()) {
        frames_.back().snapshot = model_;
    }
    frameIndex_ = sizeOf(frames_) - 1;
    Q_EMIT snapshotChanged(model_, true);
    Q_EMIT changed();
}

void TrainingSession::publishModel(bool isNewRun) {
    replaceModel(model_);
    Q_EMIT modelChanged(isNewRun);
}

} // namespace partscope
