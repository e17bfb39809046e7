#pragma once

#include "app/session/label_saver.h"
#include "app/session/weights_session.h"
#include "engine/data/classification_dataset.h"
#include "engine/io/labels/dataset_summary.h"
#include "engine/io/labels/label_set.h"

#include <array>

namespace partscope {

/// The ways in which the pages read a dataset: as editable labels, as class directories, or as a split of labelled
/// boxes.
enum class DatasetForm { Labels, Classes, Boxes };

/// The open dataset, shared by all pages. Each form is read in the background when it is first required, after pending
/// edits are saved. The latest request wins.
class DatasetSession : public QObject {
    Q_OBJECT

public:
    using Callback = std::function<void()>;
    /// The fraction of the images that is held out if the dataset has no split.
    static constexpr float kHoldoutFraction = 0.25F;

    explicit DatasetSession(const Workers& workers);

    /// `path` is a directory, a label file, or an image, which opens its directory. The previous dataset stays open
    /// until `form` has been read, and if that fails.
    void openDataset(const std::filesystem::path& path, DatasetForm form, const Callback& onLoaded = {});
    /// Reads `form` of the latest requested dataset again.
    void reloadForm(DatasetForm form, const Callback& onLoaded = {});
    /// Like reloadForm(), unless `form` is up to date.
    void requireForm(DatasetForm form);
    /// Reads the labels again with `settings`, which the user has entered, instead of the stored settings.
    void applySettings(const DatasetSettings& settings);

    /// Empty if no dataset is open.
    const std::filesystem::path& path() const { return path_; }
    bool hasForm(DatasetForm form) const { return !getLoader(form).loaded.path.empty(); }
    const ClassData& classData() const { return classData_; }
    const BoxData& boxData() const { return boxData_; }
    /// How the files were understood when `form` was last read.
    const DatasetSummary& getSummary(DatasetForm form) const { return getLoader(form).summary; }
    AnnotationDocument& document() { return document_; }
    LabelSaver& saver() { return saver_; }
    const Workers& workers() const { return workers_; }
    WeightsSession& weights() { return weights_; }

Q_SIGNALS:
    void pathChanged();
    /// `form` was read, or was cleared because another dataset was opened.
    void formChanged(partscope::DatasetForm form);
    void warningsFound(const std::vector<std::string>& warnings);
    void failed(const QString& message);

private:
    struct Version {
        std::filesystem::path path;
        int revision = 0;
        friend bool operator==(const Version&, const Version&) = default;
    };
    struct Loader {
        std::unique_ptr<TaskQueue> queue;
        Version requested;
        Version loaded;
        DatasetSummary summary;
    };

    Loader& getLoader(DatasetForm form) { return loaders_.at(std::to_underlying(form)); }
    const Loader& getLoader(DatasetForm form) const { return loaders_.at(std::to_underlying(form)); }
    Version getLatestVersion(DatasetForm form) const {
        return {requestedPath_, form == DatasetForm::Labels ? 0 : revision_};
    }
    /// Calls `read(path, workers)` in the background, which returns the data and its summary, then `store(data)`,
    /// unless another dataset was requested.
    template <class Reader, class Storer>
    void loadForm(DatasetForm form, const Reader& read, Storer store, const Callback& onLoaded);
    void loadLabels(const std::optional<DatasetSettings>& settingsOverride, const Callback& onLoaded);
    /// Makes the requested dataset the open one, and clears every form except `loadingForm`.
    void commitPath(DatasetForm loadingForm);
    void abandonRequest(DatasetForm form);

    Workers workers_;
    WeightsSession weights_;
    std::filesystem::path path_;
    std::filesystem::path requestedPath_;
    std::string requestedImageName_;
    /// Incremented whenever the labels change, which makes the other forms stale.
    int revision_ = 0;
    ClassData classData_;
    BoxData boxData_;
    AnnotationDocument document_;
    LabelSaver saver_;
    std::array<Loader, 3> loaders_;
};

} // namespace partscope
