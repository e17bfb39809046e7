#pragma once

#include "engine/crf/image_analysis.h"
#include "engine/crf/snapshot.h"
#include "engine/eval/error_analysis.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/view_registry.h"

namespace partscope {

/// The state shared by the detector views: the displayed model, the selected class, the threshold, the selected image
/// with its analysis, and the selected detection or false negative.
class DetectorViewModel : public ViewModel {
    Q_OBJECT

public:
    /// `analysis` is null if the image failed to load. During training, `snapshot` may be older than the current one.
    struct SelectedImage : AnalysedDetectorImage {
        QString name;
        QString error;
        std::filesystem::path path;
        /// True if the image belongs to the dataset.
        bool isLabelled = false;
        bool isPerturbed = false;

        QString getClassName(int classIndex) const { return toQString(snapshot->model.classes[classIndex]); }
    };

    explicit DetectorViewModel(ImageLoader loader) : loader_(std::move(loader)) {}
    const ImageLoader& loader() const { return loader_; }

    /// Never null; it cannot detect before training.
    const DetectorSnapshot& snapshot() const { return *snapshot_; }
    std::shared_ptr<const DetectorSnapshot> sharedSnapshot() const { return snapshot_; }
    void setSnapshot(const std::shared_ptr<const DetectorSnapshot>& snapshot);
    /// The results of the snapshot's training run, unless setResults() has replaced them.
    const std::vector<std::shared_ptr<const StageResult>>& results() const { return results_; }
    /// Shows `results` of the trained model on other images, until the next setSnapshot().
    void setResults(const DetectionResults& results);
    bool canDetect() const { return snapshot_->model.canDetect(); }

    /// Requires canDetect().
    int selectedClass() const { return selectedClass_; }
    QString className() const override {
        return canDetect() ? toQString(snapshot_->model.classes[selectedClass_]) : QString();
    }
    /// Also selects the highest-scoring detection of that class.
    void selectClass(int classIndex);

    /// The value passed to setThreshold(), or else the model's threshold.
    float threshold() const { return thresholdOverride_.value_or(snapshot_->model.calibration.threshold); }
    void setThreshold(float threshold);
    bool isReported(const ExplainedDetection& candidate) const {
        return !candidate.detection.isRunnerUp && candidate.detection.score >= threshold();
    }
    long countReported(const DetectorAnalysis& analysis) const {
        return std::ranges::count_if(analysis.detections, std::bind_front(&DetectorViewModel::isReported, this));
    }
    bool isMissed(const ObjectTrace& trace) const {
        return trace.stage != ObjectTrace::Stage::Threshold || trace.value < threshold();
    }

    const SelectedImage& selectedImage() const { return selectedImage_; }
    EncodedSelection getEncodedSelection() const override {
        return {selectedImage_.name, selectedImage_.displayImage,
                selectedImage_.analysis ? selectedImage_.analysis->tokens : nullptr};
    }
    /// The empty-state caption for when no image is selected or loading failed.
    View::Caption createNoImageCaption() const;
    /// If `shouldSelectClass`, selects the class of the image's highest-scoring detection.
    void setSelectedImage(SelectedImage image, bool shouldSelectClass);
    /// At most one of selectedDetection() and selectedMiss() is non-null.
    const ExplainedDetection* selectedDetection() const;
    const ObjectTrace* selectedMiss() const;
    void selectDetection(int detectionIndex);
    void selectMiss(int traceIndex);
    /// Requests `image`, and selects `entry` once the image has been analysed.
    void navigateToEntry(const ScoredImage& image, const EvaluatedDetection& entry);

    /// The error analysis of the trained model's detections, or of those from externalSource(). May be null.
    const ErrorAnalysis* errorAnalysis() const { return errorAnalysis_.get(); }
    const QString& externalSource() const { return externalSource_; }
    void setErrorAnalysis(std::shared_ptr<const ErrorAnalysis> analysis, const QString& externalSource = {});

    const Ablation& ablation() const { return ablation_; }
    void setAblation(Ablation ablation);
    bool isExperimentActive() const override { return ablation_.hasEffect() || ViewModel::isExperimentActive(); }
    void resetExperiment() override;
    /// The analysis of the selected image without perturbation or ablation; may be null.
    const DetectorAnalysis* baselineAnalysis() const { return baselineAnalysis_.get(); }

Q_SIGNALS:
    /// Requests that threshold() be stored in the model.
    void applyThresholdRequested();
    /// Requests a switch between external detections and the model's detections.
    void sourceChangeRequested();

private:
    void selectEntry(const EvaluatedDetection& entry);

    ImageLoader loader_;
    std::shared_ptr<const DetectorSnapshot> snapshot_ = std::make_shared<DetectorSnapshot>();
    std::vector<std::shared_ptr<const StageResult>> results_;
    SelectedImage selectedImage_;
    int selectedClass_ = 0;
    int detectionIndex_ = -1;
    int missIndex_ = -1;
    std::optional<float> thresholdOverride_;
    std::pair<std::filesystem::path, EvaluatedDetection> pendingSelection_;
    std::shared_ptr<const ErrorAnalysis> errorAnalysis_;
    QString externalSource_;
    Ablation ablation_;
    std::shared_ptr<const DetectorAnalysis> baselineAnalysis_;
};

using DetectorView = ModelView<DetectorViewModel>;

/// The side panel: details of the selected image and of the selected detection.
QWidget* createDetectorDetails(DetectorViewModel& viewModel);

} // namespace partscope
