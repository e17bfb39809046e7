#include "app/session/dataset_session.h"

#include "app/session/preferences.h"
#include "engine/core/sequences.h"
#include "engine/io/files.h"
#include "engine/io/labels/paths.h"

namespace partscope {

namespace fs = std::filesystem;

namespace {

using LoadState = AnnotationDocument::LoadState;
constexpr std::array kForms{DatasetForm::Labels, DatasetForm::Classes, DatasetForm::Boxes};

auto ensureSplit(auto dataset) {
    createHoldoutSplit(dataset, DatasetSession::kHoldoutFraction, 0);
    return dataset;
}

} // namespace

DatasetSession::DatasetSession(const Workers& workers)
    : workers_(workers), saver_(document_, [this](const QString& message) { Q_EMIT failed(message); }) {
    for (const DatasetForm form : kForms) {
        const auto onError = [this, form](const QString& message) {
            requestedPath_ = getLoader(form).requested.path == requestedPath_ ? path_ : requestedPath_;
            abandonRequest(form);
            Q_EMIT failed(message);
        };
        getLoader(form).queue = std::make_unique<TaskQueue>(onError, workers);
    }
    for (const auto signal : {&AnnotationDocument::datasetOpened, &AnnotationDocument::classesChanged}) {
        connect(&document_, signal, this, [this] { ++revision_; });
    }
    connect(&document_, &AnnotationDocument::imagesChanged, this, [this] { ++revision_; });
}

void DatasetSession::openDataset(const fs::path& path, DatasetForm form, const Callback& onLoaded) {
    const bool isImagePath = isImageFile(path) && !fs::is_directory(path);
    requestedPath_ = normalisePath(isImagePath ? fs::absolute(path).parent_path() : path);
    requestedImageName_ = isImagePath ? path.filename().string() : "";
    reloadForm(form, onLoaded);
}

void DatasetSession::requireForm(DatasetForm form) {
    if (!requestedPath_.empty() && getLoader(form).requested != getLatestVersion(form)) {
        reloadForm(form);
    }
}

void DatasetSession::applySettings(const DatasetSettings& settings) {
    if (!settings.labelDirectory.empty()) {
        trustLabelDirectory(settings.labelDirectory);
    }
    loadLabels(settings, {});
}

template <class Reader, class Storer>
void DatasetSession::loadForm(DatasetForm form, const Reader& read, Storer store, const Callback& onLoaded) {
    Loader& loader = getLoader(form);
    loader.requested = getLatestVersion(form);
    const auto onRead = [=, this, &loader](auto result) {
        if (loader.requested.path != requestedPath_) {
            abandonRequest(form);
            return;
        }
        commitPath(form);
        loader.loaded = loader.requested;
        loader.summary = std::move(result.second);
        store(std::move(result.first));
        Q_EMIT formChanged(form);
        if (onLoaded) {
            onLoaded();
        }
    };
    saver_.flushEdits(LabelWriter::Mode::WriteAllFiles, loader.queue->wrapCallback([=, &loader] {
        loader.queue->enqueue(std::bind_front(read, loader.requested.path), onRead);
    }));
}

void DatasetSession::reloadForm(DatasetForm form, const Callback& onLoaded) {
    getLoader(form).queue->cancel();
    if (form == DatasetForm::Labels) {
        loadLabels(std::nullopt, onLoaded);
    } else if (form == DatasetForm::Classes) {
        const auto read = [](const fs::path& path, const Workers&) {
            const ClassData data = openClassFolders(path);
            return std::pair(ensureSplit(data), summariseDataset(data));
        };
        const auto store = [this](ClassData dataset) {
            classData_ = std::move(dataset);
            Q_EMIT warningsFound(classData_.warnings);
        };
        loadForm(form, read, store, onLoaded);
    } else {
        const auto read = [](const fs::path& path, const Workers& workers) {
            const Dataset dataset = openLabels({path}, workers);
            return std::pair(ensureSplit(dataset.toBoxData()), summariseDataset(dataset));
        };
        const auto store = [this](BoxData dataset) {
            boxData_ = std::move(dataset);
            Q_EMIT warningsFound(boxData_.errors);
            Q_EMIT warningsFound(boxData_.warnings);
        };
        loadForm(form, read, store, onLoaded);
    }
}

void DatasetSession::loadLabels(const std::optional<DatasetSettings>& settingsOverride, const Callback& onLoaded) {
    using LabelsAndSettings = std::pair<Dataset, DatasetSettings>;
    TaskQueue& queue = *getLoader(DatasetForm::Labels).queue;
    queue.cancel();
    // The images can be viewed while the labels are loading.
    const auto showImages = queue.wrapCallback([this, path = requestedPath_](LabelsAndSettings result) {
        if (path == requestedPath_ && !result.first.records.empty()) {
            commitPath(DatasetForm::Labels);
            getLoader(DatasetForm::Labels).loaded = {};
            document_.setDataset(std::move(result.first), std::move(result.second), LoadState::ImagesOnly);
        }
    });
    const auto read = [=, imageName = std::exchange(requestedImageName_, {})](const fs::path& path,
                                                                              const Workers& workers) {
        const auto addSettings = [&](Dataset dataset) {
            DatasetSettings settings = settingsOverride.value_or(readSettings(dataset.root));
            settings.lastImageName = imageName.empty() ? settings.lastImageName : imageName;
            return LabelsAndSettings(std::move(dataset), std::move(settings));
        };
        const auto onImagesListed = [&](const Dataset& dataset) { showImages(addSettings(dataset)); };
        Dataset dataset =
            openLabels({path, settingsOverride ? settingsOverride->labelDirectory : "", onImagesListed,
                        settingsOverride.transform([](const DatasetSettings& settings) { return settings.encoding; })},
                       workers);
        DatasetSummary summary = summariseDataset(dataset);
        return std::pair(addSettings(std::move(dataset)), std::move(summary));
    };
    const auto store = [this](LabelsAndSettings result) {
        const bool isTrusted = isTrustedLabelDirectory(result.second.labelDirectory, result.first.root);
        Q_EMIT warningsFound(result.first.errors);
        Q_EMIT warningsFound(result.first.warnings);
        document_.setDataset(std::move(result.first), std::move(result.second),
                             isTrusted ? LoadState::Loaded : LoadState::UntrustedDirectory);
    };
    document_.setLocked(true);
    loadForm(DatasetForm::Labels, read, store, onLoaded);
}

void DatasetSession::commitPath(DatasetForm loadingForm) {
    if (std::exchange(path_, requestedPath_) == requestedPath_) {
        return;
    }
    classData_ = {};
    boxData_ = {};
    for (const DatasetForm form : kForms) {
        getLoader(form).loaded = {};
        if (form != loadingForm && getLoader(form).requested.path != path_) {
            getLoader(form).queue->cancel();
            getLoader(form).requested = {};
        }
    }
    if (loadingForm != DatasetForm::Labels) {
        document_.setDataset({}, {}, LoadState::ImagesOnly);
    }
    for (const DatasetForm form : filterToVector(kForms, [=](DatasetForm other) { return other != loadingForm; })) {
        Q_EMIT formChanged(form);
    }
    Q_EMIT pathChanged();
}

void DatasetSession::abandonRequest(DatasetForm form) {
    getLoader(form).requested = getLoader(form).loaded;
    if (form == DatasetForm::Labels) {
        document_.setLocked(false);
    }
}

} // namespace partscope
