#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {
namespace {

class NegativesView : public DetectorView {
public:
    explicit NegativesView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        setBody(createFigure(&NegativesView::drawFigure, "negatives"));
    }

private:
    const std::vector<std::shared_ptr<const MiningRound>>& rounds() const { return viewModel.snapshot().record.rounds; }

    Caption refreshBody() override {
        if (rounds().empty()) {
            const QString help = Ui::tr("Each mining round scans for false positives and adds them as negatives. The "
                                        "highest-scoring ones appear here.");
            return {Ui::tr("No hard negatives yet"), help, false};
        }
        return {Ui::tr("Hard negatives for %1").arg(viewModel.className()),
                viewModel.snapshot().model.tokenProposer
                    ? Ui::tr("The highest-scoring false positives of the box scorer, on training images that it was "
                             "not fitted to.")
                    : Ui::tr("The highest-scoring false positives of each mining round, with their filter scores."),
                true, Ui::tr("Click one to open its image.")};
    }

    void drawFigure(FigurePainter& painter) {
        const int classIndex = viewModel.selectedClass();
        QRectF area = painter.bounds;
        const double height =
            std::min(rounds().size() == 1 ? 380.0 : 190.0, area.height() / std::max(1, sizeOf(rounds())));
        for (int r = 0; r < sizeOf(rounds()); ++r) {
            const MiningRound& round = *rounds()[r];
            QRectF band = takeTop(area, height - 8, 8);
            painter.fillRoundedRect(band, painter.theme.window, 8);
            band.adjust(10, 8, -6, -4);
            QRectF labelRect = takeLeft(band, 104, 4);
            painter.drawLabel(takeTop(labelRect, 18), Ui::tr("Round %1").arg(r + 1), TextStyle::Strong);
            const int count = classIndex < sizeOf(round.negativeCounts) ? round.negativeCounts[classIndex] : 0;
            const QString countText = formatCountText(count, Ui::tr("false positive"), Ui::tr("false positives"));
            painter.drawParagraph(labelRect, Ui::tr("%1 in %2").arg(countText, formatImageCount(round.imageCount)),
                                  TextStyle::Small);

            const auto hasClass = [&](const HardNegative& negative) { return negative.detection.label == classIndex; };
            auto negatives = round.hardestNegatives | std::views::filter(hasClass);
            const Grid grid = Grid::fitToArea(band, static_cast<int>(std::ranges::distance(negatives)), band.height());
            for (const auto& [i, negative] : std::views::enumerate(negatives)) {
                QRectF cell = grid.getCell(i, 4);
                const auto openImage = [this, name = negative.imageName] {
                    Q_EMIT viewModel.imagesRequested({name});
                    Q_EMIT viewModel.viewRequested("detections");
                };
                painter.addHotspot(cell,
                                   {QString("negative %1 %2").arg(r).arg(i), toQString(negative.imageName), openImage});
                painter.drawLabel(takeBottom(cell, 14), formatNumber(negative.detection.score, 2), TextStyle::Small,
                                  Qt::AlignHCenter);
                painter.drawScaledImage(fitRect(toSize(negative.thumbnail), cell), toQImage(negative.thumbnail));
            }
        }
    }
};

} // namespace

const ViewDefinition kNegativesView = defineView<NegativesView>("negatives", QT_TRANSLATE_NOOP("views", "Negatives"));

} // namespace partscope
