#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"

#include <QPainterPath>

#include <set>

namespace partscope {
namespace {

struct GraphLayout {
    std::vector<QRectF> nodes;
    /// One rectangle per level, starting with level 1.
    std::vector<QRectF> bands;
};

/// One band per level, the highest at the top, with nodes in descending order of `scores`. The tile size is reduced
/// until all nodes fit in `area`.
GraphLayout computeLayout(const ClassGraph& graph, int levelCount, const std::vector<float>& scores, QRectF area) {
    constexpr double kMinGap = 20;
    std::vector<std::vector<int>> rows;
    for (int level = 1; level <= levelCount; ++level) {
        const std::vector<int> nodes = graph.listLevelNodes(level);
        rows.push_back(gatherByIndex(nodes, argsortDescending(gatherByIndex(scores, nodes))));
    }
    std::vector<Grid> grids(levelCount);
    const auto getRowHeight = [&](int row) { return grids[row].computeHeight(std::max(1, sizeOf(rows[row]))); };
    double totalHeight = area.height() + 1;
    for (int iteration = 0; iteration < 60 && totalHeight + kMinGap * (levelCount - 1) > area.height(); ++iteration) {
        totalHeight = 0;
        for (int row = 0; row < levelCount; ++row) {
            const double pitch = std::min(72.0, 48 * std::pow(0.95, iteration) * (1 + 0.6 * row));
            const int columnCount = std::max(1, static_cast<int>(std::ceil(area.width() / pitch)));
            grids[row] = {{}, area.width() / columnCount, columnCount};
            totalHeight += getRowHeight(row);
        }
    }

    GraphLayout layout{std::vector<QRectF>(graph.nodeCount()), {}};
    QRectF remainingArea = area;
    for (int row = 0; row < levelCount; ++row) {
        Grid& grid = grids[row];
        layout.bands.push_back(
            takeBottom(remainingArea, getRowHeight(row), (area.height() - totalHeight) / std::max(1, levelCount - 1)));
        grid.origin = layout.bands.back().topLeft() +
                      QPointF(std::max(0, grid.columnCount - sizeOf(rows[row])) * grid.pitch / 2, 0);
        for (int i = 0; i < sizeOf(rows[row]); ++i) {
            layout.nodes[rows[row][i]] = grid.getCell(i, grid.pitch / 8);
        }
    }
    return layout;
}

QPainterPath createEdgePath(const QRectF& parent, const QRectF& child) {
    const QPointF from(parent.center().x(), parent.bottom());
    const QPointF to(child.center().x(), child.top());
    const QPointF controlOffset(0, (to.y() - from.y()) / 2);
    QPainterPath path(from);
    path.cubicTo(from + controlOffset, to - controlOffset, to);
    return path;
}

class HierarchyView : public ClassifierView {
public:
    explicit HierarchyView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) { setBody(figure_); }

private:
    Caption refreshBody() override {
        if (!viewModel.hasGraphs()) {
            return {Ui::tr("No hierarchy yet"), Ui::tr("Press Train to combine words into compounds, level by level."),
                    false};
        }
        const ClassGraph& graph = viewModel.graph();
        const QString nodes = formatCountText(graph.nodeCount(), "node");
        return {Ui::tr("%1: %2 on %3").arg(toQString(graph.name), nodes, formatCountText(graph.levelCount(), "level")),
                viewModel.snapshot().model.options.graph.levels > 1
                    ? Ui::tr("Each node has two children on the level below. Nodes are sorted by score.")
                    : Ui::tr("With graph.levels = 1, the graph contains only words."),
                true, Ui::tr("Click a node to highlight its ancestors and descendants. Scroll to zoom, drag to pan.")};
    }

    void drawFigure(FigurePainter& painter) {
        const ClassGraph& graph = viewModel.graph();
        const NodeId selectedNode = viewModel.selectedNode();
        constexpr double kLabelWidth = 84;
        const GraphLayout layout = computeLayout(graph, viewModel.snapshot().model.options.graph.levels,
                                                 viewModel.snapshot().computeImportances(selectedNode.graph),
                                                 painter.bounds.adjusted(kLabelWidth, 8, -4, -4));
        std::set<int> highlightedNodes(std::from_range, graph.collectDescendants({selectedNode.node}));
        highlightedNodes.insert_range(graph.collectAncestors({selectedNode.node}));

        figure_->drawZoomable(painter, painter.bounds, [&] {
            for (int level = 1; level <= sizeOf(layout.bands); ++level) {
                const QRectF band = layout.bands[level - 1].adjusted(-kLabelWidth, -6, 4, 3);
                painter.fillRoundedRect(band, painter.theme.window, 8);
                const QRectF label(band.left() + 8, band.center().y() - 16, kLabelWidth - 10, 16);
                const int nodeCount = sizeOf(graph.listLevelNodes(level));
                painter.drawLabel(label, Ui::tr("Level %1").arg(level), TextStyle::Strong);
                const QString text = formatCountText(nodeCount, level == 1 ? "word" : "node");
                painter.drawLabel(label.translated(0, 16), nodeCount > 0 ? text : Ui::tr("none yet"), TextStyle::Small);
            }
            drawEdges(painter, layout, highlightedNodes, false);
            for (int nodeIndex = 0; nodeIndex < graph.nodeCount(); ++nodeIndex) {
                drawNodeTile(painter, layout.nodes[nodeIndex], viewModel, {selectedNode.graph, nodeIndex});
                if (highlightedNodes.contains(nodeIndex)) {
                    painter.drawOutline(layout.nodes[nodeIndex], painter.theme.accent);
                } else if (highlightedNodes.size() > 1) {
                    painter.fillRect(layout.nodes[nodeIndex], applyAlpha(painter.theme.window, 0.35));
                }
            }
            drawEdges(painter, layout, highlightedNodes, true);
        });
    }

    void drawEdges(FigurePainter& painter, const GraphLayout& layout, const std::set<int>& highlightedNodes,
                   bool isHighlighted) const {
        const ClassGraph& graph = viewModel.graph();
        QPen pen(isHighlighted ? painter.theme.accent : applyAlpha(painter.theme.faint, 0.3), isHighlighted ? 2 : 1);
        pen.setCosmetic(true);
        for (int nodeIndex = graph.wordCount; nodeIndex < graph.nodeCount(); ++nodeIndex) {
            for (const int childIndex : graph.getCompound(nodeIndex).children) {
                if ((highlightedNodes.contains(nodeIndex) && highlightedNodes.contains(childIndex)) == isHighlighted) {
                    painter.strokePath(createEdgePath(layout.nodes[nodeIndex], layout.nodes[childIndex]), pen);
                }
            }
        }
    }

    FigureWidget* figure_ = createFigure(&HierarchyView::drawFigure, "graph");
};

} // namespace

const ViewDefinition kHierarchyView = defineView<HierarchyView>("hierarchy", QT_TRANSLATE_NOOP("views", "Hierarchy"));

} // namespace partscope
