#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/plots/pr_chart.h"
#include "widgets/views/view_registry.h"
#include "widgets/views/waterfall.h"

namespace partscope {
namespace {

class RunsView : public ModelView<ViewModel> {
public:
    explicit RunsView(ViewModel& sharedViewModel) : ModelView(sharedViewModel) {
        setBody(createRow({{chart_, 1}, {createFigure(&RunsView::drawFigure, "runs"), 1}}, {.spacing = 18}));
    }

private:
    const std::vector<RunSummary>& runs() const { return viewModel.runs(); }
    /// The run selected in slot 0 or 1; defaults to the last two runs.
    const RunSummary& getSelectedRun(int slot) const {
        const auto it = std::ranges::find(runs(), selectedRunNames_[slot], &RunSummary::name);
        return it == runs().end() ? runs()[runs().size() - 2 + slot] : *it;
    }

    Caption refreshBody() override {
        if (runs().size() < 2) {
            const QString help = Ui::tr("The last eight runs on this dataset are kept until the window closes. Change "
                                        "an option under Advanced and train again to compare.");
            return {runs().empty() ? Ui::tr("No runs yet") : Ui::tr("Only one run"), help, false};
        }
        const std::string name = viewModel.className().toStdString();
        std::vector<ClassCurves> curves;
        for (const RunSummary& run : runs()) {
            const PrCurve curve = run.curves.contains(name) ? run.curves.at(name) : PrCurve();
            curves.push_back({run.name, 100 * computeAveragePrecision(curve), {curve}});
        }
        chart_->setContent(
            createPrChart(curves, static_cast<int>(&getSelectedRun(1) - runs().data()), Theme::fromPalette(palette())));
        return {Ui::tr("%1 vs %2").arg(getSelectedRun(0).name, getSelectedRun(1).name),
                Ui::tr("Precision-recall curves of %1, with average precision.%2")
                    .arg(viewModel.className(), describeLargestChange())};
    }

    QString describeLargestChange() const {
        QString text;
        double maxChange = 0.05;
        const auto& secondCurves = getSelectedRun(1).curves;
        for (const auto& [name, curve] : getSelectedRun(0).curves) {
            const PrCurve& secondCurve = secondCurves.contains(name) ? secondCurves.at(name) : curve;
            const double change = 100 * (computeAveragePrecision(secondCurve) - computeAveragePrecision(curve));
            if (std::abs(change) > maxChange) {
                maxChange = std::abs(change);
                text = Ui::tr(" The largest change in AP is for %1: %2.").arg(toQString(name), formatSigned(change, 1));
            }
        }
        return text;
    }

    void drawFigure(FigurePainter& painter) {
        QRectF area = painter.bounds;
        for (const int slot : {0, 1}) {
            QRectF chipRow = takeTop(area, 24, 2);
            painter.drawLabel(takeLeft(chipRow, 70), slot == 0 ? Ui::tr("Compare") : Ui::tr("with"), TextStyle::Muted);
            for (const RunSummary& run : runs()) {
                const auto selectRun = [this, slot, name = run.name] {
                    selectedRunNames_[slot] = name;
                    invalidate();
                };
                painter.drawChip(chipRow, QString::number(run.number), &run == &getSelectedRun(slot),
                                 {QString::number(slot) + " " + run.name, run.summary, selectRun});
            }
            painter.drawLabel(takeTop(area, 18, 8), getSelectedRun(slot).summary, TextStyle::Compact);
        }
        drawOptions(painter, area);
        drawDisagreements(painter, area);
    }

    static void drawComparisonRow(FigurePainter& painter, QRectF row, const QString& name, const QString& firstValue,
                                  const QString& secondValue) {
        painter.drawLabel(takeLeft(row, 0.36 * row.width(), 8), name, TextStyle::Muted);
        painter.drawLabel(row, firstValue + "  →  " + secondValue, TextStyle::Compact);
    }

    void drawOptions(FigurePainter& painter, QRectF& area) const {
        constexpr int kMaxRows = 7;
        const auto& first = getSelectedRun(0).options;
        const auto& second = getSelectedRun(1).options;
        const auto indices = filterToVector(makeIndices(sizeOf(first)), [&](int i) { return first[i] != second[i]; });
        const QString title = formatCountText(sizeOf(indices), Ui::tr("option differs"), Ui::tr("options differ"));
        painter.drawLabel(takeTop(area, 22, 2), indices.empty() ? Ui::tr("Identical options") : title,
                          TextStyle::Strong);
        for (const int i : indices | std::views::take(kMaxRows)) {
            drawComparisonRow(painter, takeTop(area, 18), first[i].first, first[i].second, second[i].second);
        }
        takeTop(area, 10);
    }

    void drawDisagreements(FigurePainter& painter, QRectF& area) {
        const auto& first = getSelectedRun(0).predictions;
        const auto& second = getSelectedRun(1).predictions;
        const auto names = filterToVector(std::views::keys(first), [&](const std::string& name) {
            return second.contains(name) && second.at(name) != first.at(name);
        });
        const QString title = Ui::tr("Predictions differ on %1").arg(formatImageCount(sizeOf(names)));
        painter.drawLabel(takeTop(area, 22, 2), title, TextStyle::Strong);
        for (int i = 0; i < sizeOf(names) && area.height() >= 18; ++i) {
            const auto showImages = [this, imageNames = names, i] mutable {
                std::swap(imageNames[0], imageNames[i]);
                Q_EMIT viewModel.imagesRequested(imageNames);
                Q_EMIT viewModel.viewRequested("why");
            };
            const QString name = toQString(names[i]);
            const QRectF row = takeTop(area, 18);
            drawComparisonRow(painter, row, name.section('/', -1), first.at(names[i]), second.at(names[i]));
            painter.addHotspot(row, {QString("image %1").arg(i),
                                     Ui::tr("%1\nClick to list them all on the left.").arg(name), showImages});
        }
    }

    Chart* chart_ = new Chart;
    std::array<QString, 2> selectedRunNames_;
};

} // namespace

const ViewDefinition kRunsView =
    defineView<RunsView>("runs", QT_TRANSLATE_NOOP("views", "Runs"), RequiredInput::Session);

} // namespace partscope
