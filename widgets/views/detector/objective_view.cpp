#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"
#include "widgets/plots/chart.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {
namespace {

class ObjectiveView : public DetectorView {
public:
    explicit ObjectiveView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        setBody(createRow({{filterChart_, 2}, {crfChart_, 3}}, {.spacing = 20}));
    }

private:
    bool hasFilterObjective() const {
        return !viewModel.snapshot().record.rounds.empty() && !viewModel.snapshot().model.tokenProposer;
    }

    Caption refreshBody() override {
        const DetectorRecord& record = viewModel.snapshot().record;
        const int classIndex = viewModel.selectedClass();
        if (!viewModel.canDetect() || (!hasFilterObjective() && record.classes[classIndex].topology.empty())) {
            return {Ui::tr("No objective yet"), Ui::tr("Press Train to plot the objective of each training stage."),
                    false};
        }
        const Theme theme = Theme::fromPalette(palette());
        ChartContent::Series miningSeries{.colour = theme.accent, .style = ChartContent::Series::Style::MarkedLine};
        for (int r = 0; r < sizeOf(record.rounds); ++r) {
            if (classIndex < sizeOf(record.rounds[r]->objectives)) {
                miningSeries.points.append({r + 1.0, record.rounds[r]->objectives[classIndex]});
            }
        }
        const ChartContent::Axis x{Ui::tr("Mining round"), {{0.5, std::max(2, sizeOf(record.rounds)) + 0.5}}, true};
        filterChart_->setContent({x, {Ui::tr("Filter SVM objective")}, {miningSeries}});

        ChartContent content{{.label = Ui::tr("Iteration"), .hasIntegerTicks = true},
                             {Ui::tr("CRF loss per window (nats)")}};
        double iteration = 0;
        for (const TopologyRound& round : record.classes[classIndex].topology) {
            const int index = sizeOf(content.series);
            const QString edges = formatCountText(sizeOf(round.edges), Ui::tr("edge"), Ui::tr("edges"));
            if (round.objectiveHistory.empty()) {
                continue;
            }
            auto& series = content.series.emplace_back(index == 0 ? edges : Ui::tr("Refitted with %1").arg(edges),
                                                       theme.getCategoryColour(index));
            for (int i = 0; i < sizeOf(round.objectiveHistory); ++i) {
                series.points.append({iteration + i, round.objectiveHistory[i]});
            }
            iteration += sizeOf(round.objectiveHistory) - 1;
        }
        crfChart_->setContent(std::move(content));
        filterChart_->setVisible(hasFilterObjective());
        crfChart_->setVisible(iteration > 0 || !hasFilterObjective());
        const QString filterText =
            Ui::tr("The filter objective increases as mining adds hard negatives, and converges when none remain. ");
        return {Ui::tr("Training objectives for %1").arg(viewModel.className()),
                (hasFilterObjective() ? filterText : "") +
                    Ui::tr("The CRF is fitted on its initial graph, and again whenever edges are added.")};
    }

    Chart* filterChart_ = new Chart;
    Chart* crfChart_ = new Chart;
};

} // namespace

const ViewDefinition kObjectiveView = defineView<ObjectiveView>("objective", QT_TRANSLATE_NOOP("views", "Objective"));

} // namespace partscope
