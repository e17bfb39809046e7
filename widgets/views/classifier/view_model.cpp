#include "widgets/views/classifier/view_model.h"

namespace partscope {

void ClassifierViewModel::setSnapshot(const std::shared_ptr<const ClassifierSnapshot>& snapshot) {
    if (std::exchange(snapshot_, snapshot) != snapshot) {
        Q_EMIT analysisInvalidated();
    }
    results_ = snapshot_->record.results;
    if (!snapshot_->model.contains(selectedNode_)) {
        selectedNode_ = {selectedNode_.graph < sizeOf(snapshot_->model.graphs) ? selectedNode_.graph : 0, 0};
    }
    Q_EMIT changed();
}

void ClassifierViewModel::setPredictions(ClassificationResults predictions) {
    const LevelResult& lastResult = *snapshot_->record.results.back();
    results_ = {std::make_shared<LevelResult>(lastResult.level, true, std::move(predictions), lastResult.scores)};
    Q_EMIT changed();
}

std::optional<NodeId> ClassifierViewModel::findCompound() const {
    if (!hasGraphs() || graph().compounds.empty()) {
        return std::nullopt;
    }
    if (!graph().isWord(selectedNode_.node)) {
        return selectedNode_;
    }
    const std::vector<int> parents = graph().findParents(selectedNode_.node);
    return NodeId{selectedNode_.graph, parents.empty() ? graph().wordCount : parents.front()};
}

void ClassifierViewModel::selectNodeByUser(NodeId node) {
    setFollowingTraining(false);
    selectNode(node);
}

void ClassifierViewModel::selectNode(NodeId node) {
    if (node != selectedNode_ && snapshot_->model.contains(node)) {
        if (std::exchange(selectedNode_, node).graph != node.graph) {
            Q_EMIT analysisInvalidated();
        }
        Q_EMIT changed();
    }
}

void ClassifierViewModel::setSelectedImage(SelectedImage image, bool shouldSelectClass) {
    const int graphIndex = shouldSelectClass && image.analysis ? image.analysis->graphIndex : selectedNode_.graph;
    if (graphIndex != selectedNode_.graph && graphIndex >= 0 && snapshot_->model.contains({graphIndex, 0})) {
        selectedNode_ = snapshot_->findMostDiscriminativeNode(graphIndex);
    }
    selectedImage_ = std::move(image);
    baselineAnalysis_ = selectedImage_.isPerturbed ? baselineAnalysis_ : selectedImage_.analysis;
    Q_EMIT changed();
}

void ClassifierViewModel::toggleNode(NodeId node) {
    if (disabledNodes_.erase(node) == 0) {
        disabledNodes_.insert(node);
    }
    notifyExperimentChanged();
}

void ClassifierViewModel::resetExperiment() {
    disabledNodes_.clear();
    ViewModel::resetExperiment();
}

} // namespace partscope
