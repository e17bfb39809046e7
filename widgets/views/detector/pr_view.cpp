#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/plots/pr_chart.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {
namespace {

class DetectorPrView : public DetectorView {
public:
    explicit DetectorPrView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        auto* table = createFigure(&DetectorPrView::drawTable, "average precision");
        table->setFixedWidth(250);
        setBody(createRow({chart_, table}, {.spacing = 16}));
    }

private:
    const std::vector<std::shared_ptr<const StageResult>>& stages() const { return viewModel.results(); }

    Caption refreshBody() override {
        if (stages().empty()) {
            const QString help = Ui::tr("After each round, the model is evaluated on the held-out images. Label at "
                                        "least two images, then press Train.");
            return {Ui::tr("No results yet"), help, false};
        }
        const DetectionResults& latestResults = stages().back()->results;
        std::vector<ClassCurves> classes;
        for (int c = 0; c < sizeOf(latestResults.classes); ++c) {
            ClassCurves& curves = classes.emplace_back(toQString(latestResults.classes[c].name),
                                                       latestResults.classes[c].averagePrecision.value_or(100));
            for (const auto& stage : stages()) {
                const auto& stageClasses = stage->results.classes;
                curves.history.push_back(c < sizeOf(stageClasses) ? stageClasses[c].curve : PrCurve());
            }
        }
        chart_->setContent(createPrChart(classes, viewModel.selectedClass(), Theme::fromPalette(palette())));
        QStringList stageSummaries;
        for (const auto& stage : stages()) {
            stageSummaries << toQString(stage->stage) + ": " + formatNumber(stage->results.meanAveragePrecision, 1);
        }
        return {toQString(latestResults.formatSummary()),
                stageSummaries.size() > 1 ? Ui::tr("%1. Earlier curves are faded.").arg(stageSummaries.join("  →  "))
                                          : Ui::tr("The precision-recall curve of each class on the held-out images.")};
    }

    /// If not all classes fit, lists those with the lowest AP.
    void drawTable(FigurePainter& painter) {
        const auto& classes = stages().back()->results.classes;
        QRectF area = painter.bounds;
        painter.drawLabel(takeTop(area, 20, 2), Ui::tr("Average precision (objects)"), TextStyle::Muted);
        std::vector<int> classIndices = makeIndices(sizeOf(classes));
        std::ranges::stable_sort(classIndices, {}, [&](int c) { return classes[c].averagePrecision.value_or(101); });
        truncate(classIndices, std::max(1, static_cast<int>(area.height() / 20)));
        std::ranges::sort(classIndices);
        const double height = std::min(32.0, area.height() / std::max(1, sizeOf(classIndices)));
        for (const int c : classIndices) {
            const auto& [name, objectCount, averagePrecision, curve] = classes[c];
            QRectF row = takeTop(area, height);
            painter.addHotspot(row,
                               {QString("class %1").arg(c), toQString(name), [this, c] { viewModel.selectClass(c); }});
            if (c == viewModel.selectedClass()) {
                painter.fillRoundedRect(row, painter.theme.highlight);
            }
            row.adjust(6, 0, -6, 0);

            painter.drawLabel(takeRight(row, 36, 4), averagePrecision ? formatNumber(*averagePrecision, 1) : "–",
                              TextStyle::Compact, Qt::AlignRight);
            painter.drawBar(takeRight(row, 60, 6).adjusted(0, height / 2 - 2.5, 0, 2.5 - height / 2),
                            averagePrecision.value_or(0) / 100, painter.theme.accent);
            painter.drawLabel(row, toQString(name) + QString(" (%1)").arg(objectCount), TextStyle::Compact);
        }
    }

    Chart* chart_ = new Chart;
};

} // namespace

const ViewDefinition kDetectorPrView =
    defineView<DetectorPrView>("pr", QT_TRANSLATE_NOOP("views", "Results"), RequiredInput::Results);

} // namespace partscope
