#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/detector/glyphs.h"
#include "widgets/views/detector/view_model.h"

#include <map>

namespace partscope {
namespace {

/// Outlines the box within the ring of context blocks.
void drawBlockWeights(FigurePainter& painter, const QRectF& area, const Matrix& weights) {
    const float maxWeight = std::max({std::ranges::max(weights.values), -std::ranges::min(weights.values), 1e-9F});
    const auto getColour = [&](float weight) {
        return applyAlpha(weight > 0 ? painter.theme.success : painter.theme.error, std::abs(weight) / maxWeight);
    };
    painter.fillRect(area, painter.theme.window);
    painter.setRenderHint(QPainter::SmoothPixmapTransform, false);
    painter.drawImage(area, toQImage(weights, getColour));
    const double margin = area.width() / weights.columns;
    painter.drawOutline(area.adjusted(margin, margin, -margin, -margin), painter.theme.text, 1.5);
}

class WeightsView : public DetectorView {
public:
    explicit WeightsView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        setBody(createFigure(&WeightsView::drawFigure));
    }

private:
    const DetectorModel& model() const { return viewModel.snapshot().model; }

    Caption refreshBody() override {
        if (!viewModel.canDetect()) {
            return {Ui::tr("No weights yet"), Ui::tr("Press Train to see the learned HOG weights at each level."),
                    false};
        }
        levelWeights_.clear();
        for (int level = 0; level < BlockLayout::kLevelCount && model().hasCrf(viewModel.selectedClass()); ++level) {
            if (std::ranges::contains(model().rescorer->nodes, level, &CrfNode::level)) {
                levelWeights_[level] = computeLevelWeights(model(), viewModel.selectedClass(), level);
            }
        }
        if (model().tokenProposer) {
            return {
                Ui::tr("Learned weights for %1").arg(viewModel.className()),
                Ui::tr("Top: a box is scored on 4 × 4 blocks and a ring around them; green blocks reward a map of the "
                       "tokens, and red ones penalise it. Bottom: bright blocks matter most to the CRF's nodes.")};
        }
        return {Ui::tr("Learned weights for %1").arg(viewModel.className()),
                Ui::tr("Bright lines are edge orientations with positive weight. The filters scan the image. The CRF "
                       "nodes have kernel SVMs, shown here by the weighted sum of their support vectors.")};
    }

    void drawFigure(FigurePainter& painter) const {
        QRectF area = painter.bounds;
        QRectF topRow = takeTop(area, 0.42 * area.height(), 12);
        const Image& meanImage = viewModel.snapshot().record.classes[viewModel.selectedClass()].meanPositive;
        const int classIndex = viewModel.selectedClass();
        std::vector<std::pair<PartMap, QString>> partMaps;
        if (model().tokenProposer && model().canDetectClass(classIndex)) {
            partMaps = {{PartMap::Foreground, Ui::tr("Inside the object")},
                        {PartMap::Right, Ui::tr("Right side")},
                        {PartMap::Bottom, Ui::tr("Lower side")}};
        }
        const auto filterCount =
            std::ranges::count(model().filters, classIndex, &Filter::classIndex) + sizeOf(partMaps);
        const double width = (topRow.width() + 14) / std::max<double>(3, filterCount + 1) - 14;
        const auto drawPanel = [&](const QString& title, const QString& description, QSizeF size) {
            QRectF cell = takeLeft(topRow, width, 14);
            return drawPanelTitle(painter, cell, title, description, size);
        };
        painter.drawScaledImage(
            drawPanel(Ui::tr("Mean positive"), Ui::tr("Mean of the labelled objects"), toSize(meanImage)),
            toQImage(meanImage));
        for (const auto& [map, title] : partMaps) {
            drawBlockWeights(painter, drawPanel(title, Ui::tr("Box scorer weights"), {1, 1}),
                             getBlockWeights(*model().tokenProposer, classIndex, map));
        }
        for (const Filter& filter : model().filters) {
            if (filter.classIndex == viewModel.selectedClass()) {
                const FeatureMap weightMap = computeOrientationWeights(model(), filter);
                const QString description = Ui::tr("%1 × %2 cells").arg(weightMap.columns).arg(weightMap.rows);
                const QSizeF size(weightMap.columns, weightMap.rows);
                drawHogGlyphs(painter, drawPanel(Ui::tr("Filter"), description, size), weightMap);
            }
        }
        if (!model().hasCrf(viewModel.selectedClass())) {
            painter.drawParagraph(area, Ui::tr("The node weights appear here after the CRF is trained."));
            return;
        }
        const double levelWidth = (area.width() - 28) / 3;
        for (const auto& [level, weights] : levelWeights_) {
            drawLevel(painter, takeLeft(area, levelWidth, 14), level, weights, toSize(meanImage).expandedTo({1, 1}));
        }
    }

    void drawLevel(FigurePainter& painter, QRectF area, int level, const LevelWeights& levelWeights,
                   QSizeF size) const {
        const auto& [weightMap, weights, blockEnergies] = levelWeights;
        drawPanelTitle(painter, area, kNodeLevelNames[level],
                       Ui::tr("%1; weight per descriptor")
                           .arg(formatCountText(std::ranges::count(model().rescorer->nodes, level, &CrfNode::level),
                                                Ui::tr("node"), Ui::tr("nodes"))));
        const std::vector<int> descriptors = model().options.listEnabledDescriptors();
        QRectF barArea = takeBottom(area, 17.0 * sizeOf(descriptors), 6);
        const QRectF mapArea(area.topLeft(), size.scaled(area.size(), Qt::KeepAspectRatio));
        if (model().tokenProposer) {
            const float maxEnergy = std::ranges::max(blockEnergies.values) + 1e-20F;
            painter.drawScaledImage(
                mapArea, toQImage(viewModel.snapshot().record.classes[viewModel.selectedClass()].meanPositive));
            painter.setRenderHint(QPainter::SmoothPixmapTransform, false);
            painter.drawImage(mapArea, toQImage(blockEnergies, [&](float energy) {
                                  return applyAlpha(Qt::black, 0.9 * (1 - energy / maxEnergy));
                              }));
        } else {
            drawHogGlyphs(painter, mapArea, weightMap);
        }
        for (const int d : descriptors) {
            const double fraction = weights[d] / std::ranges::fold_left(weights, 1e-9, std::plus());
            QRectF row = takeTop(barArea, 17);
            row.setWidth(std::min(row.width(), 210.0));
            painter.drawLabel(takeLeft(row, 52), toQString(getDetectorDescriptors()[d].name), TextStyle::Small);
            painter.drawLabel(takeRight(row, 32, 4), formatPercent(fraction), TextStyle::Small, Qt::AlignRight);
            painter.drawBar(row.adjusted(0, 6, 0, -6), fraction, painter.theme.accent);
        }
    }

    std::map<int, LevelWeights> levelWeights_;
};

} // namespace

const ViewDefinition kWeightsView = defineView<WeightsView>("weights", QT_TRANSLATE_NOOP("views", "Weights"));

} // namespace partscope
