#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/belief_drawing.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"

namespace partscope {
namespace {

/// The path from a word through `nodeIndex` to a root, following the child or parent with the highest activation.
std::vector<int> findActivationPath(const ClassGraph& graph, const std::vector<Kde>& beliefs, int nodeIndex) {
    const auto getActivation = [&](int candidateIndex) { return findPeak(beliefs[candidateIndex]).logDensity; };
    std::vector<int> path{nodeIndex};
    while (!graph.isWord(path.front())) {
        path.insert(path.begin(), std::ranges::max(graph.getCompound(path.front()).children, {}, getActivation));
    }
    for (auto parents = graph.findParents(nodeIndex); !parents.empty(); parents = graph.findParents(path.back())) {
        path.push_back(std::ranges::max(parents, {}, getActivation));
    }
    return path;
}

class BeliefView : public ClassifierView {
public:
    explicit BeliefView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) { setBody(figure_); }

private:
    struct PathEntry {
        int nodeIndex = 0;
        QImage heatMap;
        Peak peak;
    };

    const ClassifierAnalysis& analysis() const { return *displayedImage_.analysis; }
    const ClassifierModel& model() const { return displayedImage_.snapshot->model; }
    const ClassGraph& graph() const { return model().getGraph(node_); }
    bool usesDownwardPass() const { return downwardOverride_.value_or(model().options.beliefs.useDownwardPass); }

    Caption refreshBody() override {
        const auto& image = viewModel.selectedImage();
        if (!viewModel.hasGraphs()) {
            return {Ui::tr("No beliefs yet"),
                    Ui::tr("Press Train to see the belief of any node over the selected image."), false};
        }
        if (!image.analysis) {
            const QString prompt = Ui::tr("Select an image on the left, or drop one on the window.");
            return {Ui::tr("No image available"), image.error.isEmpty() ? prompt : image.error, false};
        }
        const NodeId nodeId = viewModel.selectedNode();
        const bool isCurrent = image.analysis->graphIndex == nodeId.graph && image.snapshot->model.contains(nodeId);
        if (isCurrent && (image.analysis != displayedImage_.analysis || nodeId != node_)) {
            if (image.snapshot != displayedImage_.snapshot) {
                downwardOverride_.reset();
            }
            displayedImage_ = image;
            node_ = nodeId;
            updatePath();
        }
        if (path_.empty()) {
            return {Ui::tr("Analysing %1…").arg(image.name), {}, false};
        }
        return {Ui::tr("%1, in %2").arg(formatNodeTitle(graph(), node_.node), displayedImage_.name),
                Ui::tr("The node's belief over image positions, with the most probable pose outlined. Below: the "
                       "beliefs along the path from the regions to the top level.")};
    }

    void updatePath() {
        const std::vector<Kde>& beliefs = usesDownwardPass() ? analysis().marginals : analysis().upwardBeliefs;
        path_.clear();
        for (const int nodeIndex : findActivationPath(graph(), beliefs, node_.node)) {
            const Kde& belief = beliefs[nodeIndex];
            const int stride = (nodeIndex == node_.node ? 1 : 2) * (belief.kernels.size() > 32 ? 3 : 1);
            path_.push_back({nodeIndex, renderHeatMap(belief, analysis().image, stride), findPeak(belief)});
        }
    }

    void drawFigure(FigurePainter& painter) {
        QRectF area = painter.bounds;
        drawPathStrip(painter, takeBottom(area, std::min(132.0, area.height() / 3), 10));
        const PathEntry& selectedEntry = *std::ranges::find(path_, node_.node, &PathEntry::nodeIndex);
        drawSidePanel(painter, takeRight(area, 176, 14), selectedEntry);
        figure_->drawZoomable(painter, area, [&] {
            drawBackdrop(painter, area, displayedImage_.backdrop(), analysis().image);
            painter.drawImage(QRectF({}, toSize(analysis().image)), selectedEntry.heatMap);
            drawPatchOutline(painter, graph(), selectedEntry.nodeIndex, selectedEntry.peak.frame, Qt::white);
        });
    }

    void drawSidePanel(FigurePainter& painter, QRectF area, const PathEntry& entry) {
        painter.drawLabel(takeTop(area, 16), Ui::tr("Activation"), TextStyle::Muted);
        painter.drawLabel(takeTop(area, 36), formatNumber(entry.peak.logDensity, 2), TextStyle::Large);
        const QString help =
            Ui::tr("The log of the belief's peak. It is above 0 in a quarter of the images of %1.")
                .arg(model().options.graph.negativeImageCount > 0 ? Ui::tr("other classes") : Ui::tr("its class"));
        painter.drawParagraph(area, help, TextStyle::Small);
        painter.drawLabel(takeTop(area, 24, 2), Ui::tr("Belief, relative to its peak"), TextStyle::Muted);
        painter.drawColourBar(takeTop(area, 24, 10), "1%", "10%", "100%");
        painter.drawLabel(takeTop(area, 20, 2), Ui::tr("Messages"), TextStyle::Muted);
        QRectF chipRow = takeTop(area, 24, 6);
        for (const auto& [label, isDownward] : {std::pair(Ui::tr("Up"), false), {Ui::tr("Up and down"), true}}) {
            painter.drawChip(chipRow, label, usesDownwardPass() == isDownward, [this, isDownward] {
                downwardOverride_ = isDownward;
                updatePath();
            });
        }
        const QString note = usesDownwardPass() == model().options.beliefs.useDownwardPass
                                 ? Ui::tr("The classifier uses these beliefs.")
                                 : Ui::tr("For comparison only: the classifier uses the other setting.");
        painter.drawParagraph(area, note, TextStyle::Small);
    }

    /// Corresponds to figure 4 of Scalzo and Piater.
    void drawPathStrip(FigurePainter& painter, QRectF area) {
        constexpr double kArrowWidth = 18;

        const int tileCount = sizeOf(path_) + 1;
        const double width = std::min(170.0, (area.width() + kArrowWidth) / tileCount - kArrowWidth);
        for (int tileIndex = 0; tileIndex < tileCount; ++tileIndex) {
            QRectF cell = takeLeft(area, width);
            const QRectF labelRect = takeBottom(cell, 18, 2);
            painter.fillRoundedRect(cell, painter.theme.window);
            painter.save();
            drawBackdrop(painter, cell, analysis().image, analysis().image);
            if (tileIndex > 0) {
                painter.drawImage(QRectF({}, toSize(analysis().image)), path_[tileIndex - 1].heatMap);
            } else {
                for (const AffineFrame& region : analysis().regions) {
                    painter.fillRect(QRectF(toPoint(region.centre), QSizeF(2.5, 2.5)), getHeatColour(1));
                }
            }
            painter.restore();
            const int nodeIndex = tileIndex > 0 ? path_[tileIndex - 1].nodeIndex : -1;
            painter.drawLabel(labelRect, tileIndex > 0 ? formatNodeName(graph(), nodeIndex) : Ui::tr("Regions"),
                              TextStyle::Small, Qt::AlignHCenter,
                              nodeIndex == node_.node ? painter.theme.text : QColor());
            if (nodeIndex == node_.node) {
                painter.drawOutline(cell.adjusted(1, 1, -1, -1), painter.theme.accent);
            }
            if (tileIndex > 0) {
                painter.addHotspot(cell, {"level " + QString::number(tileIndex), formatNodeTitle(graph(), nodeIndex),
                                          [this, nodeIndex] { viewModel.selectNodeByUser({node_.graph, nodeIndex}); }});
            }
            painter.drawLabel(takeLeft(area, kArrowWidth).adjusted(0, 0, 0, -20), tileIndex + 1 < tileCount ? "→" : "",
                              TextStyle::Muted, Qt::AlignHCenter);
        }
    }

    FigureWidget* figure_ = createFigure(&BeliefView::drawFigure, "beliefs");
    ClassifierViewModel::SelectedImage displayedImage_;
    NodeId node_;
    std::vector<PathEntry> path_;
    /// If nullopt, the model's beliefs.downward option applies.
    std::optional<bool> downwardOverride_;
};

} // namespace

const ViewDefinition kBeliefView =
    defineView<BeliefView>("belief", QT_TRANSLATE_NOOP("views", "Beliefs"), RequiredInput::Image, true);

} // namespace partscope
