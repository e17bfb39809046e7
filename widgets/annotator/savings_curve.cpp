#include "widgets/annotator/savings_curve.h"

#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/figure_widget.h"

namespace partscope {
namespace {

void drawSavings(FigurePainter& painter, const std::vector<ProposalStatistics::Outcome>& outcomes) {
    constexpr int kMaxPoints = 40;
    QRectF area = painter.bounds;
    QRectF header = takeTop(area, 22, 2);
    painter.drawLabel(header, Ui::tr("Proposal recall"), TextStyle::Heading);
    ProposalStatistics::Outcome total;
    for (const ProposalStatistics::Outcome& outcome : outcomes) {
        total = {total.objectCount + outcome.objectCount, total.truePositiveCount + outcome.truePositiveCount};
    }
    if (total.objectCount == 0) {
        painter.drawParagraph(area,
                              Ui::tr("The fraction of boxes matched by a proposal appears here as you finish images."));
        return;
    }
    painter.drawLabel(header, formatNumber(100.0 * total.truePositiveCount / total.objectCount, 0) + "%",
                      TextStyle::Heading, Qt::AlignRight, painter.theme.accent);
    const QString summary = Ui::tr("%1 of %2 were proposed").arg(total.truePositiveCount);
    painter.drawLabel(takeTop(area, 16, 4), summary.arg(formatBoxCount(total.objectCount)), TextStyle::Small);
    painter.drawLabel(takeBottom(area, 14, 2), Ui::tr("Per image"), TextStyle::Small, Qt::AlignRight);
    const QRectF axisRect = takeLeft(area, 32);
    painter.drawLabel({axisRect.topLeft(), QSizeF(32, 12)}, "100%", TextStyle::Small);
    painter.drawLabel({axisRect.bottomLeft() - QPointF(0, 12), QSizeF(32, 12)}, "0%", TextStyle::Small);
    painter.fillRoundedRect(area, painter.theme.window);
    area.adjust(5, 5, -5, -5);
    QPolygonF curve;
    const int firstIndex = std::max(0, sizeOf(outcomes) - kMaxPoints);
    for (int i = firstIndex; i < sizeOf(outcomes); ++i) {
        if (outcomes[i].objectCount > 0) {
            curve << area.bottomLeft() +
                         QPointF(area.width() * (i - firstIndex) / std::max(8, sizeOf(outcomes) - firstIndex - 1),
                                 -area.height() * outcomes[i].truePositiveCount / outcomes[i].objectCount);
        }
    }
    painter.setPen(QPen(painter.theme.accent, 1.6));
    painter.drawPolyline(curve);
    painter.setPen(QPen(painter.theme.accent, 5, Qt::SolidLine, Qt::RoundCap));
    painter.drawPoints(curve);
}

} // namespace

QWidget* createSavingsCurve(const ProposalStatistics& statistics) {
    auto* curve = new FigureWidget([&](FigurePainter& painter) { drawSavings(painter, statistics.outcomes()); });
    curve->setFixedHeight(124);
    return curve;
}

} // namespace partscope
