#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"

namespace partscope {
namespace {

constexpr int kTilesPerRow = 5;

void drawTileRow(FigurePainter& painter, QRectF& area, ClassifierViewModel& viewModel, const QString& label,
                 std::vector<NodeId> nodes) {
    if (nodes.empty()) {
        return;
    }
    truncate(nodes, kTilesPerRow);
    painter.drawLabel(takeTop(area, 16, 5), label, TextStyle::Muted);
    const Grid grid{area.topLeft(), std::min(52.0, (area.width() + 5) / kTilesPerRow), kTilesPerRow};
    for (int i = 0; i < sizeOf(nodes); ++i) {
        drawNodeTile(painter, grid.getCell(i, 5), viewModel, nodes[i]);
    }
    takeTop(area, grid.pitch, 4);
}

void drawPrediction(FigurePainter& painter, QRectF& area, ClassifierViewModel& viewModel) {
    const auto& image = viewModel.selectedImage();
    const QString title = image.name.isEmpty() ? Ui::tr("No image selected") : image.name;
    painter.drawLabel(takeTop(area, 22), title, TextStyle::Heading);
    if (!image.trueClass.isEmpty()) {
        const auto text = image.isTrainingImage ? Ui::tr("Labelled %1 · training") : Ui::tr("Labelled %1 · held out");
        painter.drawLabel(takeTop(area, 18), text.arg(image.trueClass), TextStyle::Muted);
    }
    takeTop(area, 8);
    const auto classification = image.analysis ? image.analysis->classification : std::nullopt;
    const std::vector<float> probabilities = classification.value_or(Classification()).probabilities;
    if (probabilities.empty()) {
        painter.drawParagraph(area, Ui::tr("After training, the prediction for the selected image appears here, with "
                                           "the nodes that contribute most."));
        return;
    }

    const std::vector<int> topClasses = argsortDescending(probabilities);
    for (const int classIndex : topClasses | std::views::take(3)) {
        const QString name = image.getClassName(classIndex);
        const bool isPredicted = classIndex == topClasses.front();
        const bool isIncorrect = isPredicted && !image.trueClass.isEmpty() && name != image.trueClass;
        const TextStyle style = isPredicted ? TextStyle::Strong : TextStyle::Muted;
        QRectF row = takeTop(area, 18, 1);
        painter.drawLabel(takeRight(row, 44), formatPercent(probabilities[classIndex]), style, Qt::AlignRight);
        painter.drawLabel(row, isIncorrect ? Ui::tr("%1 (incorrect)").arg(name) : name, style);
        const QColor colour = isIncorrect ? painter.theme.error : painter.theme.accent;
        painter.drawBar(takeTop(area, 5, 7), probabilities[classIndex], isPredicted ? colour : painter.theme.faint);
    }

    std::vector<NodeId> supportingNodes;
    for (const Contribution& contribution : image.analysis->contributions) {
        // Absent nodes of other classes also increase the margin, but they have no location in the image to display.
        if (contribution.margin > 0 && contribution.node.graph == topClasses.front() &&
            viewModel.snapshot().model.contains(contribution.node)) {
            supportingNodes.push_back(contribution.node);
        }
    }
    drawTileRow(painter, area, viewModel, Ui::tr("Top contributing nodes"), std::move(supportingNodes));
}

QString formatFisherScore(const ClassifierSnapshot& snapshot, NodeId id) {
    const float fisherScore = snapshot.computeImportances(id.graph)[id.node];
    if (fisherScore < 0) {
        return Ui::tr("Not scored yet");
    }
    const auto isSelectedFeature = [id](const auto& score) { return score.feature.node == id && score.isSelected; };
    const bool isSelected = std::ranges::any_of(snapshot.record.results.back()->scores, isSelectedFeature);
    return Ui::tr("Fisher score %1").arg(formatNumber(fisherScore, fisherScore < 10 ? 1 : 0)) +
           (isSelected ? Ui::tr(" · selected") : "");
}

void drawNodeDetails(FigurePainter& painter, QRectF& area, ClassifierViewModel& viewModel) {
    if (!viewModel.hasGraphs()) {
        painter.drawLabel(takeTop(area, 22, 8), Ui::tr("No node selected"), TextStyle::Heading);
        painter.drawParagraph(
            area, Ui::tr("A node is a learned part. After training, click one in any view to select it in all views."));
        return;
    }
    const ClassifierSnapshot& snapshot = viewModel.snapshot();
    const ClassGraph& graph = viewModel.graph();
    const NodeId id = viewModel.selectedNode();
    const ClassRecord& record = snapshot.record.classes[id.graph];
    QRectF header = takeTop(area, 60, 10);
    painter.drawScaledImage(takeLeft(header, 60, 10), toQImage(snapshot.renderNode(id)));
    painter.drawLabel(takeTop(header, 22), formatNodeName(graph, id.node), TextStyle::Heading);
    const QString level = Ui::tr("Level %1 · %2").arg(graph.getLevel(id.node)).arg(toQString(graph.name));
    painter.drawLabel(takeTop(header, 19), level, TextStyle::Muted);
    painter.drawLabel(header, formatFisherScore(snapshot, id), TextStyle::Muted);

    const bool isWord = graph.isWord(id.node);
    const PatchAtlas& examples = isWord ? record.codebook->examples : snapshot.getCompoundRecord(id).examples;
    if (!examples.image.isEmpty()) {
        painter.drawLabel(takeTop(area, 16, 5), Ui::tr("Training examples"), TextStyle::Muted);
        const int exampleCount = isWord ? std::min(kTilesPerRow, record.codebook->memberCounts[id.node]) : kTilesPerRow;
        drawExamples(painter, area, examples, isWord ? id.node : 0, exampleCount, kTilesPerRow);
    }
    if (!isWord) {
        const auto [firstChild, secondChild] = graph.getCompound(id.node).children;
        drawTileRow(painter, area, viewModel, Ui::tr("Children"), {{id.graph, firstChild}, {id.graph, secondChild}});
    }
    const auto toNodeId = [id](int nodeIndex) { return NodeId{id.graph, nodeIndex}; };
    drawTileRow(painter, area, viewModel, Ui::tr("Parents"), mapToVector(graph.findParents(id.node), toNodeId));
}

} // namespace

QWidget* createClassifierDetails(ClassifierViewModel& viewModel) {
    auto* panel = new FigureWidget([&viewModel](FigurePainter& painter) {
        QRectF area = painter.bounds.adjusted(14, 12, -14, 400);
        drawPrediction(painter, area, viewModel);
        takeTop(area, 6);
        painter.fillRect(takeTop(area, 1, 12), painter.theme.border);
        drawNodeDetails(painter, area, viewModel);
    });
    panel->setObjectName("details");
    panel->setMinimumHeight(540);
    QObject::connect(&viewModel, &ClassifierViewModel::changed, panel, qOverload<>(&QWidget::update));
    return panel;
}

} // namespace partscope
