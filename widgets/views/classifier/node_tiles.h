#pragma once

// Clickable node thumbnails.

#include "widgets/common/figure_widget.h"
#include "widgets/views/classifier/view_model.h"

namespace partscope {

/// For example "Word 12" or "Compound 317".
QString formatNodeName(const ClassGraph& graph, int nodeIndex);
QString formatNodeTitle(const ClassGraph& graph, int nodeIndex);

/// The hotspot is named "node <graph> <node>".
void drawNodeTile(FigurePainter& painter, const QRectF& area, ClassifierViewModel& viewModel, NodeId id);

/// Draws up to `count` patches from `row` of `atlas` as a grid at the top of `area`, and moves the top of `area`
/// below it.
void drawExamples(FigurePainter& painter, QRectF& area, const PatchAtlas& atlas, int row, int count, int columnCount);

/// A strip of the selected class's compounds, ordered by level.
FigureWidget* createCompoundStrip(ClassifierViewModel& viewModel);

} // namespace partscope
