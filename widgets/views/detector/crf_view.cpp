#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/boxes.h"
#include "widgets/views/detector/glyphs.h"
#include "widgets/views/detector/view_model.h"

#include <QPainterPath>

namespace partscope {
namespace {

/// Local nodes lie on their regions of the window. The others cover all of it, so they are in a band above it.
struct GraphGeometry {
    static constexpr double kBandHeight = 36;

    /// Fits a window of the aspect ratio of `windowSize` into `area`.
    GraphGeometry(const std::vector<CrfNode>& nodes, QSizeF windowSize, const QRectF& area)
        : window(fitRect(windowSize, area.adjusted(0, kBandHeight, 0, 0))) {
        std::vector<int> bandIndices =
            filterIndices(sizeOf(nodes) - 1, [&](int n) { return nodes[n].bounds.area() >= 1; });
        bandIndices.insert(bandIndices.begin() + sizeOf(bandIndices) / 2, sizeOf(nodes) - 1);
        const double bandWidth =
            std::clamp(94.0 * sizeOf(bandIndices), window.width(), std::max(window.width(), area.width()));
        band = {window.center().x() - bandWidth / 2, window.top() - kBandHeight, bandWidth, kBandHeight};
        // Spread slightly, so that the nodes of a narrow window do not touch.
        centres = mapToVector(nodes, [&](const CrfNode& node) {
            return window.center() + 1.25 * (mapRegion(node.bounds).center() - window.center());
        });
        for (const auto [i, n] : std::views::enumerate(bandIndices)) {
            centres[n] = {band.left() + (i + 0.5) * bandWidth / sizeOf(bandIndices), band.center().y()};
        }
    }

    QRectF mapRegion(const Box& bounds) const {
        return {window.topLeft() + QPointF(bounds.x0 * window.width(), bounds.y0 * window.height()),
                QSizeF(bounds.width() * window.width(), bounds.height() * window.height())};
    }

    QRectF window;
    QRectF band;
    std::vector<QPointF> centres;
};

class CrfView : public DetectorView {
public:
    explicit CrfView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        setBody(createFigure(&CrfView::drawFigure, "crf"));
    }

private:
    const DetectorClassRecord& record() const { return viewModel.snapshot().record.classes[viewModel.selectedClass()]; }
    const DetectorModel& model() const { return viewModel.snapshot().model; }
    const std::vector<CrfNode>& nodes() const { return model().rescorer->nodes; }
    int currentRoundIndex() const { return std::min(roundIndex_, sizeOf(record().topology) - 1); }

    Caption refreshBody() override {
        if (!viewModel.canDetect() || !model().hasCrf(viewModel.selectedClass()) || record().topology.empty()) {
            const QString help = Ui::tr("In the last training stage, the blocks of the window become CRF nodes, and "
                                        "the edges between them are learned.");
            return {Ui::tr("No CRF yet"), help, false};
        }
        const int nodeCount = sizeOf(nodes());
        const int edgeCount = sizeOf(record().topology[currentRoundIndex()].edges);
        return {Ui::tr("The CRF of %1: %2, %3")
                    .arg(viewModel.className(), formatCountText(nodeCount, Ui::tr("node"), Ui::tr("nodes")),
                         formatCountText(edgeCount, Ui::tr("edge"), Ui::tr("edges"))),
                describeGraph()};
    }

    QString describeGraph() const {
        if (model().sharedCandidateLimit > 0) {
            return Ui::tr("This model was converted from an earlier format: the score is the mean of its top-level "
                          "nodes. Click a node to see its region. Train again for a kernel SVM in every node.");
        }
        return Ui::tr("Each node has a kernel SVM for one region; click a node to see it. The global node (the "
                      "largest) decides. Further edges are kept only if they improve the held-out likelihood.");
    }

    void drawFigure(FigurePainter& painter) {

        QRectF area = painter.bounds;
        drawMarginals(painter, takeRight(area, 0.34 * area.width(), 20));
        QRectF chipRow = takeBottom(area, 24, 6);
        const int roundCount = sizeOf(record().topology);
        const QString prefix = roundCount > 5 ? "" : Ui::tr("Round ");
        for (int roundIndex = 0; roundIndex < roundCount; ++roundIndex) {
            const QString label = roundIndex == 0 ? Ui::tr("Initial") : prefix + QString::number(roundIndex);
            painter.drawChip(chipRow, label, roundIndex == currentRoundIndex(), [=, this] {
                roundIndex_ = roundIndex + 1 == roundCount ? kLast : roundIndex;
                invalidate();
            });
        }
        QRectF legend = takeBottom(area, 20, 6);
        for (const auto& [label, pen] : {std::pair(Ui::tr("Retained"), retainedPen_),
                                         {Ui::tr("Added this round"), addedPen_},
                                         {Ui::tr("Rejected"), prunedPen_}}) {
            const QRectF swatch = takeLeft(legend, 26, 6);
            painter.fillRect(swatch.adjusted(0, 4, 0, -4), kBandColour);
            painter.setPen(pen);
            painter.drawLine(QLineF(swatch.left() + 2, swatch.center().y(), swatch.right() - 2, swatch.center().y()));
            painter.drawLabel(takeLeft(legend, painter.measureText(label, TextStyle::Small), 14), label,
                              TextStyle::Small);
        }
        drawGraph(painter, {nodes(), toSize(record().meanPositive).expandedTo({1, 1}), area.adjusted(0, 16, 0, 0)});
    }

    void drawGraph(FigurePainter& painter, const GraphGeometry& geometry) {
        const TopologyRound& round = record().topology[currentRoundIndex()];
        painter.fillRect(geometry.band, kBandColour);
        painter.drawScaledImage(geometry.window, toQImage(record().meanPositive));
        painter.fillRect(geometry.window, QColor(8, 10, 20, 90));
        if (selectedNode_ >= 0 && selectedNode_ < sizeOf(nodes())) {
            painter.fillRect(geometry.mapRegion(nodes()[selectedNode_].bounds) & geometry.window,
                             QColor(255, 182, 56, 90));
        }
        const auto drawEdge = [&](NodePair pair, const QPen& pen) {
            // Curved, so that edges between collinear nodes do not overlap.
            const auto [from, to] = pair;
            const QLineF line(geometry.centres[from], geometry.centres[to]);
            QPainterPath path(line.p1());
            path.quadTo(line.center() + 0.14 * QPointF(line.dy(), -line.dx()), line.p2());
            painter.strokePath(path, pen);
        };
        for (const NodePair pair : round.prunedEdges) {
            drawEdge(pair, prunedPen_);
        }
        for (int e = 0; e < sizeOf(round.edges); ++e) {
            QPen pen = std::ranges::contains(round.addedEdges, round.edges[e]) ? addedPen_ : retainedPen_;
            pen.setWidthF(0.5 + 2 * round.edgeNorms[e] / std::ranges::max(round.edgeNorms));
            drawEdge(round.edges[e], pen);
        }
        for (int n = 0; n < sizeOf(nodes()); ++n) {
            const QRectF nodeRect =
                drawNode(painter, geometry, n, n == selectedNode_ ? addedPen_.color() : QColor(0x56C8FF),
                         QString::number(n + 1));
            const QString toolTip =
                Ui::tr("Node %1: %2").arg(n + 1).arg(QString(kNodeLevelNames[nodes()[n].level]).toLower());
            if (geometry.band.contains(nodeRect.center()) &&
                geometry.band.width() >= 90 * std::ranges::count_if(geometry.centres, [&](QPointF centre) {
                                             return geometry.band.contains(centre);
                                         })) {
                painter.drawLabel(QRectF(nodeRect.center().x() - 45, geometry.band.top() - 16, 90, 16),
                                  kNodeLevelNames[nodes()[n].level], TextStyle::Small, Qt::AlignHCenter);
            }
            painter.addHotspot(nodeRect, {QString("node %1").arg(n + 1), toolTip,
                                          [this, n] { selectedNode_ = n == selectedNode_ ? -1 : n; }});
        }
    }

    QRectF drawNode(FigurePainter& painter, const GraphGeometry& geometry, int nodeIndex, const QColor& fill,
                    const QString& text) const {
        const double radius = nodeIndex + 1 == sizeOf(nodes()) ? 15 : 11;
        const QRectF nodeRect(geometry.centres[nodeIndex] - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
        painter.setPen(QPen(Qt::white, 1.5));
        painter.setBrush(fill);
        painter.drawEllipse(nodeRect);
        painter.drawLabel(nodeRect.adjusted(-6, 0, 6, 0), text, TextStyle::Small, Qt::AlignHCenter,
                          qGray(fill.rgb()) > 130 ? Qt::black : Qt::white);
        return nodeRect;
    }

    void drawMarginals(FigurePainter& painter, QRectF area) {
        const ExplainedDetection* selection = viewModel.selectedDetection();
        if (!selection || selection->marginalLogOdds.size() != nodes().size()) {
            drawPanelTitle(painter, area, Ui::tr("Marginals"), "");
            painter.drawParagraph(area, Ui::tr("Select a detection of this class to see each node's marginal before "
                                               "and after belief propagation."));
            return;
        }
        painter.drawColourBar(takeBottom(area, 24, 8), Ui::tr("background"), "50%", Ui::tr("object"));
        QRectF chipRow = takeBottom(area, 24, 8);
        painter.drawLabel(takeLeft(chipRow, 50), Ui::tr("Sweeps"), TextStyle::Muted);
        for (const int sweepCount : {1, 2, 3, 4, kLast}) {
            const QString label = sweepCount == kLast ? Ui::tr("All") : QString::number(sweepCount);
            painter.drawChip(chipRow, label, sweepCount == sweepCount_,
                             {"sweeps " + label, Ui::tr("Stop belief propagation after this number of sweeps"),
                              [this, sweepCount] { sweepCount_ = sweepCount; }});
        }
        const Detection& detection = selection->detection;
        std::vector<float> marginals = selection->marginalLogOdds;
        if (sweepCount_ != kLast) {
            const CrfModel& crf = viewModel.selectedImage().snapshot->model.rescorer->crfs[detection.label];
            marginals = runBeliefPropagation(computePotentials(crf, selection->inputs), sweepCount_).logOdds.values;
        }
        const double height = (area.height() - 8) / 2;
        for (const bool isPropagated : {false, true}) {
            const QString title = isPropagated ? Ui::tr("After propagation") : Ui::tr("Before propagation");
            const QString description = isPropagated ? Ui::tr("Including messages from neighbours")
                                                     : Ui::tr("For the selected detection, in %");
            QRectF cell = takeTop(area, height, 8);
            drawPanelTitle(painter, cell, title, description);
            // The window is stretched to near a square, so that its nodes do not touch.
            const GraphGeometry geometry(nodes(), {std::clamp(detection.box.aspect(), 0.9, 1.6), 1}, cell);
            painter.fillRect(geometry.band, kBandColour);
            painter.drawScaledImage(geometry.window, toQImage(selection->window.image));
            const std::vector<float>& logOdds = isPropagated ? marginals : selection->unaryLogOdds;
            for (int n = 0; n < sizeOf(logOdds); ++n) {
                const double belief = 1 / (1 + std::exp(-logOdds[n]));
                drawNode(painter, geometry, n, getHeatColour(belief), formatNumber(100 * belief, 0));
            }
        }
    }

    static constexpr QColor kBandColour{40, 44, 54};
    static constexpr int kLast = std::numeric_limits<int>::max();
    const QPen retainedPen_{QColor(255, 255, 255, 220), 2.5};
    const QPen addedPen_{QColor(0xFFB638), 2.5};
    const QPen prunedPen_{QColor(0x9FC6FF), 1.5, Qt::DotLine};
    int selectedNode_ = -1;
    int roundIndex_ = kLast;
    int sweepCount_ = kLast;
};

} // namespace

const ViewDefinition kCrfView =
    defineView<CrfView>("crf", QT_TRANSLATE_NOOP("views", "CRF"), RequiredInput::OptionalImage, true);

} // namespace partscope
