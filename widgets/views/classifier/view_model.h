#pragma once

#include "engine/hierarchy/image_analysis.h"
#include "engine/hierarchy/snapshot.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/view_registry.h"

namespace partscope {

/// The state shared by the classifier views: the displayed model, the selected node, and the selected image with its
/// analysis.
class ClassifierViewModel : public ViewModel {
public:
    /// `analysis` is null if the image failed to load. During training, `snapshot` may be older than the current one.
    struct SelectedImage : AnalysedClassifierImage {
        QString name;
        /// Empty if the image is unlabelled.
        QString trueClass;
        bool isTrainingImage = false;

        QString error;
        bool isPerturbed = false;

        /// The full-size image if there is one, else the working image. Requires `analysis`.
        const Image& backdrop() const { return displayImage ? *displayImage : analysis->image; }
        QString getClassName(int classIndex) const { return toQString(snapshot->model.graphs[classIndex]->name); }
    };

    /// Never null; it has no graphs before training.
    const ClassifierSnapshot& snapshot() const { return *snapshot_; }
    std::shared_ptr<const ClassifierSnapshot> sharedSnapshot() const { return snapshot_; }
    /// Preserves the selected node if the new model contains it.
    void setSnapshot(const std::shared_ptr<const ClassifierSnapshot>& snapshot);
    /// The results of the snapshot's training run, unless setPredictions() has replaced them.
    const std::vector<std::shared_ptr<const LevelResult>>& results() const { return results_; }
    /// Shows `predictions` of the trained model on other images, until the next setSnapshot().
    void setPredictions(ClassificationResults predictions);
    bool hasGraphs() const { return !snapshot_->model.graphs.empty(); }

    /// Requires hasGraphs().
    NodeId selectedNode() const { return selectedNode_; }
    const ClassGraph& graph() const { return snapshot_->model.getGraph(selectedNode_); }
    /// The selected node if it is a compound; otherwise its first parent, or the first compound of its class.
    std::optional<NodeId> findCompound() const;
    /// Like selectNode(), but also stops following the training run.
    void selectNodeByUser(NodeId node);
    /// No effect if the model does not contain `node`.
    void selectNode(NodeId node);

    const SelectedImage& selectedImage() const { return selectedImage_; }
    /// If `shouldSelectClass`, selects the class of the image's analysis.
    void setSelectedImage(SelectedImage image, bool shouldSelectClass = false);
    EncodedSelection getEncodedSelection() const override {
        return {selectedImage_.name, selectedImage_.displayImage,
                selectedImage_.analysis ? selectedImage_.analysis->tokens : nullptr};
    }
    QString className() const override { return hasGraphs() ? toQString(graph().name) : QString(); }

    const std::set<NodeId>& disabledNodes() const { return disabledNodes_; }
    /// Adds `node` to disabledNodes(), or removes it.
    void toggleNode(NodeId node);
    bool isExperimentActive() const override { return !disabledNodes_.empty() || ViewModel::isExperimentActive(); }
    void resetExperiment() override;
    /// The analysis of the selected image without perturbation or ablation; may be null.
    const ClassifierAnalysis* baselineAnalysis() const { return baselineAnalysis_.get(); }

private:
    std::shared_ptr<const ClassifierSnapshot> snapshot_ = std::make_shared<ClassifierSnapshot>();
    std::vector<std::shared_ptr<const LevelResult>> results_;
    NodeId selectedNode_;
    SelectedImage selectedImage_;
    std::set<NodeId> disabledNodes_;
    std::shared_ptr<const ClassifierAnalysis> baselineAnalysis_;
};

using ClassifierView = ModelView<ClassifierViewModel>;

/// The side panel: details of the selected image and of the selected node.
QWidget* createClassifierDetails(ClassifierViewModel& viewModel);

} // namespace partscope
