#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/crop_grid.h"
#include "widgets/plots/chart.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {
namespace {

class ErrorsView : public DetectorView {
public:
    explicit ErrorsView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        FigureWidget* metricsFigure = createFigure(&ErrorsView::drawMetrics);
        FigureWidget* outcomeFigure = createFigure(&ErrorsView::drawOutcomeChips, "outcomes");
        metricsFigure->setFixedHeight(50);
        outcomeFigure->setFixedHeight(86);
        grid_->setObjectName("crops");
        grid_->setSelectionMode(QAbstractItemView::SingleSelection);
        QLayout* buttons = createRow({applyButton_, sourceButton_});
        QLayout* leftColumn = createColumn({metricsFigure, {chart_, 1}, slider_, buttons}, {.spacing = 8});
        setBody(createRow({{leftColumn, 1}, {createColumn({outcomeFigure, {grid_, 1}}), 1}}, {.spacing = 18}));

        connect(chart_, &Chart::draggedToPoint, this,
                [this](int pointIndex) { viewModel.setThreshold(curve_[pointIndex].threshold); });
        connect(slider_, &QSlider::valueChanged, this, [this](int sliderValue) {
            viewModel.setThreshold(std::lerp(scoreRange_[0], scoreRange_[1], sliderValue / 100.F));
        });
        connect(applyButton_, &QPushButton::clicked, &viewModel, &DetectorViewModel::applyThresholdRequested);
        connect(sourceButton_, &QPushButton::clicked, &viewModel, &DetectorViewModel::sourceChangeRequested);
        connect(grid_, &CropGrid::clicked, this, [this](const QModelIndex& index) {
            const EvaluatedDetection entry = visibleEntries_[index.row()];
            viewModel.navigateToEntry(viewModel.errorAnalysis()->images()[entry.imageIndex], entry);
            Q_EMIT viewModel.viewRequested("why");
        });
    }

private:
    int getClassFilter() const {
        const std::string className = viewModel.className().toStdString();
        return includesAllClasses_ ? -1 : findNameIndex(viewModel.errorAnalysis()->classes(), className);
    }

    Caption refreshBody() override {
        const ErrorAnalysis* analysis = viewModel.errorAnalysis();
        const bool isModelSource = viewModel.externalSource().isEmpty();
        if (!analysis) {
            return {viewModel.canDetect() ? Ui::tr("Waiting for evaluation on the held-out images")
                                          : Ui::tr("No error analysis yet"),
                    Ui::tr("With a trained model and labelled images, this lists the true positives, false positives "
                           "and false negatives at any threshold. You can also drop external detections here: CSV, "
                           "COCO or YOLO."),
                    false};
        }
        entries_ = analysis->listOutcomes(viewModel.threshold(), getClassFilter());
        curve_ = analysis->computePrCurve(getClassFilter());
        scoreRange_ = {curve_.empty() ? 0 : std::min(0.F, curve_.back().threshold),
                       curve_.empty() ? 1 : std::max(1.F, curve_.front().threshold)};
        const QSignalBlocker blocker(slider_);
        const float threshold = viewModel.threshold();
        const bool isApplied = threshold == viewModel.snapshot().model.calibration.threshold;
        slider_->setValue(qRound(100 * (threshold - scoreRange_[0]) / (scoreRange_[1] - scoreRange_[0])));
        applyButton_->setEnabled(isModelSource && !isApplied);
        sourceButton_->setText(isModelSource ? Ui::tr("Import detections…") : Ui::tr("Use model detections"));
        updateCurve();
        updateCrops();
        const bool isTuned =
            !isApplied || viewModel.snapshot().record.tuningFingerprint == analysis->computeFingerprint().value();
        const QString suffix = isTuned ? Ui::tr("; metrics at a threshold tuned on these images are optimistic.") : ".";
        return {Ui::tr("%1Threshold %2 on %3%4")
                    .arg(isModelSource ? "" : viewModel.externalSource() + ": ", formatNumber(threshold, 2),
                         formatImageCount(sizeOf(analysis->images())), isTuned ? Ui::tr(", tuned on them") : ""),
                Ui::tr("A true positive requires IoU ≥ 0.5%1").arg(suffix), true,
                Ui::tr("Drag along the curve. Click a crop for an explanation.")};
    }

    void updateCurve() {
        const Theme theme = Theme::fromPalette(palette());
        const OutcomeCounts counts = countOutcomes(entries_);
        const QPointF position(counts.recall(), counts.precision());
        ChartContent content{{Ui::tr("Recall"), {{0, 1.02}}}, {Ui::tr("Precision"), {{0, 1.04}}}};
        content.series = {{{}, theme.accent}, {{}, theme.text, ChartContent::Series::Style::Ring, {position}, 12}};
        content.isDraggable = true;
        for (const PrPoint& point : curve_) {
            content.series[0].points.append({point.recall, point.precision});
        }
        chart_->setContent(std::move(content));
    }

    void updateCrops() {
        const ErrorAnalysis& analysis = *viewModel.errorAnalysis();
        if (!hasUserSelection_) {
            const auto firstError = std::ranges::find_if(entries_, [](const EvaluatedDetection& entry) {
                return entry.outcome != DetectionOutcome::TruePositive;
            });
            outcome_ = firstError == entries_.end() ? DetectionOutcome::TruePositive : firstError->outcome;
        }
        visibleEntries_ = filterToVector(entries_, [&](const auto& entry) { return entry.outcome == outcome_; });
        grid_->setCrops(mapToVector(visibleEntries_, [&](const EvaluatedDetection& entry) {
            const float score = entry.detection.score;
            return Crop{analysis.images()[entry.imageIndex].path, entry.detection.box,
                        toQString(analysis.classes()[entry.detection.label]) + "\n" +
                            (std::isfinite(score) ? formatNumber(score, 2) : Ui::tr("no detection"))};
        }));
    }

    void drawMetrics(FigurePainter& painter) const {
        const OutcomeCounts counts = countOutcomes(entries_);
        QRectF area = painter.bounds;
        for (const auto& [name, value] : {std::pair(Ui::tr("Precision"), counts.precision()),
                                          {Ui::tr("Recall"), counts.recall()},
                                          {"F1", counts.f1()}}) {
            QRectF cell = takeLeft(area, painter.bounds.width() / 3);
            painter.drawLabel(takeTop(cell, 16), name, TextStyle::Muted);
            painter.drawLabel(cell, formatPercent(value, 1), TextStyle::Large);
        }
    }

    void drawOutcomeChips(FigurePainter& painter) {
        QRectF area = painter.bounds;
        QRectF row = takeTop(area, 24, 5);
        for (int outcomeIndex = 0; outcomeIndex < sizeOf(kOutcomeNames); ++outcomeIndex) {
            const auto outcome = static_cast<DetectionOutcome>(outcomeIndex);
            if (outcome == DetectionOutcome::LocalisationError && viewModel.canDetect()) {
                QRectF chipRect = takeRight(row, painter.measureText(Ui::tr("All classes"), TextStyle::Muted) + 26);
                painter.drawChip(chipRect, Ui::tr("All classes"), includesAllClasses_,
                                 {"all classes", Ui::tr("Include all classes, or only the selected class"), [this] {
                                      includesAllClasses_ = !includesAllClasses_;
                                      invalidate();
                                  }});
            }
            if (outcome == DetectionOutcome::LocalisationError || outcome == DetectionOutcome::Duplicate) {
                row = takeTop(area, 24, 5);
                const QString title = outcome == DetectionOutcome::LocalisationError ? Ui::tr("False positives") : "";
                painter.drawLabel(takeLeft(row, 96), title, TextStyle::Muted);
            }
            const auto selectOutcome = [this, outcome] {
                outcome_ = outcome;
                hasUserSelection_ = true;
                invalidate();
            };
            const QString name = kOutcomeNames[outcomeIndex];
            const QString count = QString::number(std::ranges::count(entries_, outcome, &EvaluatedDetection::outcome));
            painter.drawChip(row, name + "  " + count, outcome == outcome_, {name, {}, selectOutcome});
        }
    }

    Chart* chart_ = new Chart;
    QSlider* slider_ = createSlider("threshold", Ui::tr("Threshold"), 0, 100);
    CropGrid* grid_ = new CropGrid(viewModel.loader());
    QPushButton* applyButton_ =
        createButton("apply threshold", Ui::tr("Apply threshold"),
                     Ui::tr("Set this as the model's confidence threshold, which is saved with it"));
    QPushButton* sourceButton_ =
        createButton("detection source", {}, Ui::tr("A CSV file with the output columns of “partscope detect”"));
    PrCurve curve_;
    /// The slider range. External scores may lie outside [0, 1].
    std::array<float, 2> scoreRange_{0, 1};
    std::vector<EvaluatedDetection> entries_;
    std::vector<EvaluatedDetection> visibleEntries_;
    DetectionOutcome outcome_ = DetectionOutcome::FalseNegative;
    bool hasUserSelection_ = false;
    bool includesAllClasses_ = true;
};

} // namespace

const ViewDefinition kErrorsView =
    defineView<ErrorsView>("errors", QT_TRANSLATE_NOOP("views", "Errors"), RequiredInput::Errors);

} // namespace partscope
