#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/belief_drawing.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"
#include "widgets/views/waterfall.h"

namespace partscope {
namespace {

class MessagesView : public ClassifierView {
public:
    explicit MessagesView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) {
        setBody(createFigure(&MessagesView::drawFigure, "messages"));
    }

private:
    struct Step {
        QString name;
        QString description;
        Kde density;
        /// The node whose patch is outlined at the peak; -1 for none.
        int nodeIndex = -1;
        QImage heatMap;
    };

    const ClassGraph& graph() const { return displayedImage_.snapshot->model.getGraph(node_); }

    Caption refreshBody() override {
        const auto& image = viewModel.selectedImage();
        const std::optional<NodeId> nodeId = viewModel.findCompound();
        if (!nodeId || !image.analysis) {
            const QString help = Ui::tr("Train a model with compounds and select an image to step through the "
                                        "computation of a compound's belief.");
            return {Ui::tr("No messages yet"), help, false};
        }
        if (image.analysis->graphIndex == nodeId->graph && image.snapshot->model.contains(*nodeId) &&
            (image.analysis != displayedImage_.analysis || *nodeId != node_)) {
            displayedImage_ = image;
            node_ = *nodeId;
            computeSteps();
        }
        if (steps_.empty()) {
            return {Ui::tr("Analysing %1…").arg(image.name), {}, false};
        }
        const Step& step = steps_[stepIndex_];
        const QString title = Ui::tr("Step %1 of %2 for %3: %4").arg(stepIndex_ + 1).arg(steps_.size());
        return {title.arg(formatNodeName(graph(), node_.node), step.name), step.description};
    }

    void computeSteps() {
        const ClassifierAnalysis& analysis = *displayedImage_.analysis;
        const auto& options = displayedImage_.snapshot->model.options.beliefs;
        const Compound& compound = graph().getCompound(node_.node);
        steps_.clear();
        for (const int childSlot : {0, 1}) {
            const int childIndex = compound.children[childSlot];
            const Kde& belief = analysis.upwardBeliefs[childIndex];
            steps_.push_back({formatNodeName(graph(), childIndex),
                              Ui::tr("The belief of this child over image positions."), belief, childIndex});
            steps_.push_back({Ui::tr("message"),
                              Ui::tr("The child's belief, shifted by the learned offset in each kernel's frame: the "
                                     "predicted position of the compound."),
                              computeMessage(belief, compound.fromChild[childSlot], options.outlierWeight)});
        }
        steps_.push_back({Ui::tr("product"),
                          Ui::tr("High only where both messages are high. The outlier term retains a small weight for "
                                 "each message alone."),
                          proposeCompound(compound, analysis.upwardBeliefs, options)});
        const QString observation =
            Ui::tr("The appearance likelihood of the compound's patch, at each pose proposed by the product.");
        steps_.push_back({Ui::tr("observation"), observation, analysis.potentials[node_.node]});
        steps_.push_back({Ui::tr("belief"),
                          Ui::tr("The product multiplied by the observation. Its peak is the activation, and the "
                                 "belief is passed to the parents."),
                          analysis.upwardBeliefs[node_.node], node_.node});
        for (Step& step : steps_) {
            step.heatMap = renderHeatMap(step.density, analysis.image, step.density.kernels.size() > 32 ? 4 : 2);
        }
    }

    void drawStep(FigurePainter& painter, const QRectF& area, const Step& step, const Image& image) const {
        const Image& workingImage = displayedImage_.analysis->image;
        painter.save();
        drawBackdrop(painter, area, image, workingImage);
        painter.drawImage(QRectF({}, toSize(workingImage)), step.heatMap);
        if (step.nodeIndex >= 0) {
            drawPatchOutline(painter, graph(), step.nodeIndex, findPeak(step.density).frame, Qt::white);
        }
        painter.restore();
    }

    void drawFigure(FigurePainter& painter) {
        const auto createStepCallback = [this](int stepIndex) {
            return [this, stepIndex] {
                stepIndex_ = (stepIndex + sizeOf(steps_)) % sizeOf(steps_);
                invalidate();
            };
        };
        QRectF area = painter.bounds;
        QRectF strip = takeBottom(area, 116, 10);
        const double width = (strip.width() + 8) / sizeOf(steps_) - 8;
        for (const auto& [s, step] : std::views::enumerate(steps_)) {
            QRectF cell = takeLeft(strip, width, 8);
            painter.addHotspot(cell, {"step " + QString::number(s + 1), step.description, createStepCallback(s)});
            const QString peak = Ui::tr("peak %1").arg(formatSigned(findPeak(step.density).logDensity, 1));
            painter.drawLabel(takeBottom(cell, 15), peak, TextStyle::Small, Qt::AlignHCenter);
            painter.drawLabel(takeBottom(cell, 16, 2), step.name, TextStyle::Small, Qt::AlignHCenter,
                              painter.theme.text);
            painter.fillRoundedRect(cell, painter.theme.window);
            drawStep(painter, cell, step, displayedImage_.analysis->image);
            if (s == stepIndex_) {
                painter.drawOutline(cell.adjusted(1, 1, -1, -1), painter.theme.accent);
            }
        }
        QRectF sidePanel = takeRight(area, 176, 14);
        QRectF chipRow = takeTop(sidePanel, 24, 14);
        painter.drawChip(chipRow, Ui::tr("Back"), false, createStepCallback(stepIndex_ - 1));
        painter.drawChip(chipRow, Ui::tr("Next step"), true, createStepCallback(stepIndex_ + 1));
        painter.drawLabel(takeTop(sidePanel, 16), Ui::tr("Log of the peak"), TextStyle::Muted);
        painter.drawLabel(takeTop(sidePanel, 36, 8), formatSigned(findPeak(steps_[stepIndex_].density).logDensity),
                          TextStyle::Large);
        painter.drawLabel(takeTop(sidePanel, 20, 2), Ui::tr("Density, relative to its peak"), TextStyle::Muted);
        painter.drawColourBar(takeTop(sidePanel, 24), "1%", "10%", "100%");
        drawStep(painter, area, steps_[stepIndex_], displayedImage_.backdrop());
    }

    ClassifierViewModel::SelectedImage displayedImage_;
    NodeId node_;
    std::vector<Step> steps_;
    int stepIndex_ = 0;
};

} // namespace

const ViewDefinition kMessagesView =
    defineView<MessagesView>("messages", QT_TRANSLATE_NOOP("views", "Messages"), RequiredInput::Image, true);

} // namespace partscope
