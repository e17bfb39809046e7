#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/detector/overlay.h"
#include "widgets/views/detector/view_model.h"
#include "widgets/views/waterfall.h"

namespace partscope {
namespace {

class ExplanationView : public DetectorView, public Tabular {
public:
    explicit ExplanationView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) { setBody(figure_); }

    Table toTable() const override { return terms_.empty() ? Table() : createTermTable(terms_); }

private:
    Caption refreshBody() override {
        terms_.clear();
        if (!viewModel.canDetect()) {
            const QString help = Ui::tr("Train or open a model to decompose a detection's score, or to find the stage "
                                        "that rejected a missed object.");
            return {Ui::tr("No prediction to explain yet"), help, false};
        }
        const auto& image = viewModel.selectedImage();
        if (!image.analysis) {
            return viewModel.createNoImageCaption();
        }
        const QString hint = Ui::tr("Click another detection or a missed object in the image.");
        if (!viewModel.externalSource().isEmpty()) {
            const QString explanation = Ui::tr("These detections are from %1, so no explanation is available.");
            return {image.name, explanation.arg(viewModel.externalSource())};
        }
        if (const ObjectTrace* miss = viewModel.selectedMiss()) {
            return {Ui::tr("Why this %1 was missed").arg(toQString(miss->object.label)),
                    Ui::tr("The cascade stages, up to the one that rejected it."), true, hint};
        }
        const ExplainedDetection* selection = viewModel.selectedDetection();
        if (!selection) {
            return {Ui::tr("%1 was not detected in %2").arg(viewModel.className(), image.name),
                    Ui::tr("No window of this class passed the first stage."), true, hint};
        }
        const DetectorModel& model = image.snapshot->model;
        const int label = selection->detection.label;
        for (const ScoreTerm& term :
             computeScoreTerms(model, label, selection->stageScores.filterScore, selection->features, split_)) {
            terms_.emplace_back(toQString(term.name), term.margin);
        }
        return {Ui::tr("Why this %1 scores %2%")
                    .arg(viewModel.className(), formatNumber(100 * selection->detection.score, 0)),
                describeMatch(*selection, viewModel), true, hint};
    }

    void drawFigure(FigurePainter& painter) {
        const auto& image = viewModel.selectedImage();
        QRectF area = painter.bounds;
        QRectF sidePanel = takeRight(area, 320, 18);
        if (const ObjectTrace* miss = viewModel.selectedMiss()) {
            drawEditLabelChip(painter, takeBottom(sidePanel, 24, 8), miss->object.box);
            drawStages(painter, sidePanel, *miss);
        } else if (const ExplainedDetection* selection = viewModel.selectedDetection(); selection && !terms_.empty()) {
            drawEditLabelChip(painter, takeBottom(sidePanel, 24, 8), selection->detection.box);
            drawNodeLogOdds(painter, takeBottom(sidePanel, selection->marginalLogOdds.empty() ? 0 : 92, 6), *selection);
            QRectF chipRow = takeTop(sidePanel, 24, 8);
            for (const auto& [name, split] : {std::pair(Ui::tr("By descriptor"), Attribution::ByDescriptor),
                                              {Ui::tr("By node"), Attribution::ByNode},
                                              {Ui::tr("By edge"), Attribution::ByEdge}}) {
                painter.drawChip(chipRow, name, split == split_, [this, split] {
                    split_ = split;
                    invalidate();
                });
            }
            drawWaterfall(painter, sidePanel, terms_, static_cast<int>(sidePanel.height() - 76) / 20 - 1);
            takeTop(sidePanel, 6);
            const QString explanation =
                split_ == Attribution::ByDescriptor
                    ? Ui::tr("A descriptor's term is its Shapley value in the CRF's score.")
                    : Ui::tr("A term is the drop in margin without that SVM or edge. The first bar of the CRF is its "
                             "score without all of them, and interaction is the remainder.");
            painter.drawParagraph(
                sidePanel, Ui::tr("The first stage proposes the box and the CRF rescores it. %1").arg(explanation),
                TextStyle::Small);
        }
        const QRectF imageRect = fitRect(toSize(*image.displayImage), area);
        figure_->drawZoomable(painter, area, [&] {
            painter.drawScaledImage(imageRect, toQImage(*image.displayImage));
            drawOverlay(painter, imageRect, viewModel, {.tagsVisible = false});
        });
    }

    void drawEditLabelChip(FigurePainter& painter, QRectF row, const Box& box) const {
        if (viewModel.selectedImage().isLabelled) {
            painter.drawChip(row, Ui::tr("Edit label"), false,
                             {"edit label", Ui::tr("Open this box in Annotate"),
                              [this, box] { Q_EMIT viewModel.labelEditRequested(box); }});
        }
    }

    static void drawNodeLogOdds(FigurePainter& painter, QRectF area, const ExplainedDetection& selection) {
        if (selection.marginalLogOdds.empty()) {
            return;
        }
        painter.drawLabel(takeTop(area, 18, 2), Ui::tr("Node log odds before (grey) and after propagation"),
                          TextStyle::Small);
        const double width = area.width() / sizeOf(selection.marginalLogOdds);
        float maxMagnitude = 1;
        for (const auto* logOdds : {&selection.unaryLogOdds, &selection.marginalLogOdds}) {
            const auto [minimum, maximum] = std::ranges::minmax(*logOdds);
            maxMagnitude = std::max({maxMagnitude, maximum, -minimum});
        }
        for (int n = 0; n < sizeOf(selection.marginalLogOdds); ++n) {
            QRectF cell = takeLeft(area, width);
            const QString before = formatSigned(selection.unaryLogOdds[n], 1);
            const QString after = formatSigned(selection.marginalLogOdds[n], 1);
            painter.addHotspot(cell, {.toolTip = Ui::tr("Node %1: %2 → %3").arg(n + 1).arg(before, after)});
            painter.drawLabel(takeBottom(cell, 14), QString::number(n + 1), TextStyle::Small, Qt::AlignHCenter);
            painter.fillRect(QRectF(cell.left(), cell.center().y(), width, 1), painter.theme.border);
            for (const bool isPropagated : {false, true}) {
                const double logOdds = (isPropagated ? selection.marginalLogOdds : selection.unaryLogOdds)[n];
                const QColor colour = logOdds > 0 ? painter.theme.accent : painter.theme.error;
                const QRectF bar(cell.center().x() - (isPropagated ? 0 : width / 3), cell.center().y(), width / 3,
                                 -logOdds / maxMagnitude * cell.height() / 2);
                painter.fillRect(bar.normalized(), isPropagated ? colour : painter.theme.faint);
            }
        }
    }

    void drawStages(FigurePainter& painter, QRectF area, const ObjectTrace& miss) const {
        const std::array stageNames{Ui::tr("Known class"),         Ui::tr("Scanned size range"),
                                    Ui::tr("Scanning filter"),     Ui::tr("Candidate selection"),
                                    Ui::tr("Localisation"),        Ui::tr("Non-maximum suppression"),
                                    Ui::tr("One-to-one matching"), Ui::tr("Cross-class suppression"),
                                    Ui::tr("Confidence threshold")};
        const int failedIndex = static_cast<int>(miss.stage);
        for (const auto& [index, name] : std::views::enumerate(stageNames)) {
            QRectF row = takeTop(area, 24, 2);
            if (const QRectF iconRect = takeLeft(row, 22); index <= failedIndex) {
                painter.drawLabel(iconRect, index < failedIndex ? "✓" : "✗", TextStyle::Strong, Qt::AlignLeft,
                                  index < failedIndex ? painter.theme.success : painter.theme.error);
            }
            painter.drawLabel(row, name, index == failedIndex ? TextStyle::Strong : TextStyle::Muted);
            if (index == failedIndex) {
                QRectF textArea = area.adjusted(22, 0, 0, 0);
                painter.drawParagraph(textArea, describeMiss(miss, viewModel), TextStyle::Body);
                area.setTop(textArea.top());
            }
        }
    }

    FigureWidget* figure_ = createFigure(&ExplanationView::drawFigure, "why");
    WaterfallTerms terms_;
    Attribution split_ = Attribution::ByNode;
};

} // namespace

const ViewDefinition kDetectorExplanationView =
    defineView<ExplanationView>("why", QT_TRANSLATE_NOOP("views", "Why"), RequiredInput::Image, true);

} // namespace partscope
