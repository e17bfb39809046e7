#include "widgets/views/classifier/node_tiles.h"
#include "widgets/base/ui_text.h"

#include "widgets/base/conversions.h"

namespace partscope {

QString formatNodeName(const ClassGraph& graph, int nodeIndex) {
    return (graph.isWord(nodeIndex) ? Ui::tr("Word %1") : Ui::tr("Compound %1")).arg(nodeIndex);
}

QString formatNodeTitle(const ClassGraph& graph, int nodeIndex) {
    return Ui::tr("%1 of %2, level %3")
        .arg(formatNodeName(graph, nodeIndex), toQString(graph.name), QString::number(graph.getLevel(nodeIndex)));
}

void drawNodeTile(FigurePainter& painter, const QRectF& area, ClassifierViewModel& viewModel, NodeId id) {
    const ClassifierSnapshot& snapshot = viewModel.snapshot();
    painter.drawScaledImage(area, toQImage(snapshot.renderNode(id)));
    if (id == viewModel.selectedNode()) {
        painter.drawOutline(area, painter.theme.card, 5);
        painter.drawOutline(area, painter.theme.accent, 3);
    }
    painter.addHotspot(area, {QString("node %1 %2").arg(id.graph).arg(id.node),
                              formatNodeTitle(snapshot.model.getGraph(id), id.node),
                              [&viewModel, id] { viewModel.selectNodeByUser(id); }});
}

void drawExamples(FigurePainter& painter, QRectF& area, const PatchAtlas& atlas, int row, int count, int columnCount) {
    constexpr double kGap = 3;
    const Grid grid{area.topLeft(), (area.width() + kGap) / columnCount, columnCount};
    const int exampleCount = atlas.side > 0 ? std::min(count, atlas.image.width / atlas.side) : 0;
    for (int i = 0; i < exampleCount; ++i) {
        painter.drawScaledImage(grid.getCell(i, kGap),
                                toQImage(atlas.image).copy(i * atlas.side, row * atlas.side, atlas.side, atlas.side));
    }
    takeTop(area, grid.computeHeight(exampleCount), 6);
}

FigureWidget* createCompoundStrip(ClassifierViewModel& viewModel) {
    auto* strip = new FigureWidget([&viewModel](FigurePainter& painter) {
        if (!viewModel.hasGraphs()) {
            return;
        }
        const ClassGraph& graph = viewModel.graph();
        QRectF area = painter.bounds.adjusted(2, 4, -2, 0);
        const QString title = Ui::tr("%1 of %2, by level").arg(formatCountText(sizeOf(graph.compounds), "compound"));
        painter.drawLabel(takeTop(area, 16, 4), title.arg(toQString(graph.name)), TextStyle::Muted);
        const Grid grid = Grid::fitToArea(area, sizeOf(graph.compounds), 34);
        for (int c = 0; c < sizeOf(graph.compounds); ++c) {
            drawNodeTile(painter, grid.getCell(c, 3), viewModel, {viewModel.selectedNode().graph, graph.wordCount + c});
        }
    });
    strip->setObjectName("compounds");
    strip->setFixedHeight(106);
    return strip;
}

} // namespace partscope
