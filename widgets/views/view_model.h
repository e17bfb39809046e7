#pragma once

#include "engine/core/box.h"
#include "engine/core/image.h"
#include "engine/core/option_table.h"
#include "engine/core/sequences.h"
#include "engine/eval/precision_recall.h"
#include "engine/features/image_perturbation.h"
#include "widgets/base/ui_text.h"

#include <QObject>

#include <filesystem>
#include <map>

namespace partscope {

/// The results of a completed training run, for comparison with other runs.
struct RunSummary {
    int number = 0;
    QString name;
    QString summary;
    /// The key and value of every option.
    std::vector<std::pair<QString, QString>> options;
    /// Keyed by class name.
    std::map<std::string, PrCurve> curves;
    /// A short description of the prediction, keyed by image name.
    std::map<std::string, QString> predictions;
};

struct TokenMap;

/// The selected image as the pretrained encoder sees it.
struct EncodedSelection {
    QString name;
    /// Null if no image is selected, or it failed to load.
    std::shared_ptr<const Image> image;
    /// Null unless the model uses pretrained descriptors.
    std::shared_ptr<const TokenMap> tokens;
};

/// The state shared by the views of both model types.
class ViewModel : public QObject {
    Q_OBJECT

public:
    static constexpr int kMaxRuns = 8;

    /// The name of the selected class; empty if there is no model.
    virtual QString className() const = 0;
    virtual EncodedSelection getEncodedSelection() const = 0;

    /// The image that the views should show; its analysis arrives later.
    const std::filesystem::path& selectedPath() const { return selectedPath_; }
    /// Also resets the experiment.
    void selectPath(std::filesystem::path path) {
        selectedPath_ = std::move(path);
        isExperimentActive() ? resetExperiment() : analysisInvalidated();
    }

    /// Whether the selection and the active view follow the training run. A selection by the user ends that.
    bool isFollowingTraining() const { return isFollowingTraining_; }
    void setFollowingTraining(bool isFollowing) { isFollowingTraining_ = isFollowing; }

    /// The perturbation applied to the selected image in all views.
    const ImagePerturbation& perturbation() const { return perturbation_; }
    void modifyPerturbation(const std::function<void(ImagePerturbation&)>& modify) {
        modify(perturbation_);
        notifyExperimentChanged();
    }
    virtual bool isExperimentActive() const { return perturbation_.hasEffect(); }
    virtual void resetExperiment() {
        modifyPerturbation([](ImagePerturbation& perturbation) { perturbation = {}; });
    }

    /// In chronological order.
    const std::vector<RunSummary>& runs() const { return runs_; }
    /// Sets the number, name and options of `run`, and retains the last kMaxRuns runs.
    void addRun(RunSummary run, const OptionTable& options) {
        run.number = ++runCount_;
        run.name = Ui::tr("Run %1").arg(run.number);
        for (const Option& option : options.options()) {
            run.options.emplace_back(toQString(option.key), toQString(option.formatValue()));
        }
        runs_.push_back(std::move(run));
        runs_.erase(runs_.begin(), runs_.end() - std::min(kMaxRuns, sizeOf(runs_)));
        Q_EMIT changed();
    }
    void clearRuns() {
        runs_.clear();
        Q_EMIT changed();
    }

Q_SIGNALS:
    void changed();
    void experimentChanged();
    /// An input of the selected image's analysis has changed.
    void analysisInvalidated();
    /// Requests that the image list show only `names` and select the first.
    void imagesRequested(const std::vector<std::string>& names);
    void viewRequested(const QString& id);
    /// Requests that the annotator open the selected image, at `box` unless it is empty.
    void labelEditRequested(const partscope::Box& box);

protected:
    void notifyExperimentChanged() {
        Q_EMIT analysisInvalidated();
        Q_EMIT experimentChanged();
        Q_EMIT changed();
    }

private:
    ImagePerturbation perturbation_;
    std::filesystem::path selectedPath_;
    bool isFollowingTraining_ = false;
    std::vector<RunSummary> runs_;
    int runCount_ = 0;
};

} // namespace partscope
