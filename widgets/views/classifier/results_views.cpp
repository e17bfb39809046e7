#include "widgets/base/ui_text.h"
#include "widgets/plots/pr_chart.h"
#include "widgets/views/classifier/view_model.h"

#include <QGridLayout>

namespace partscope {
namespace {

using Style = ChartContent::Series::Style;

/// Base class of the views that display the result of the latest level.
class LevelResultView : public ClassifierView {
protected:
    using ClassifierView::ClassifierView;

    const std::vector<std::shared_ptr<const LevelResult>>& results() const { return viewModel.results(); }
    const LevelResult& latestResult() const { return *results().back(); }
    const ClassificationResults& predictions() const { return latestResult().predictions; }
    QString describeEvaluationSet() const {
        const int imageCount = predictions().imageCount();
        return latestResult().isHeldOut ? formatCountText(imageCount, "held-out image")
                                        : Ui::tr("%1, cross-validated (an optimistic estimate)")
                                              .arg(formatCountText(imageCount, "training image"));
    }
    virtual Caption refreshResult() = 0;

private:
    Caption refreshBody() final {
        return results().empty()
                   ? Caption{Ui::tr("No results yet"),
                             Ui::tr("After each level, the model is evaluated on held-out images. Press Train."), false}
                   : refreshResult();
    }
};

class PrView : public LevelResultView {
public:
    explicit PrView(ClassifierViewModel& sharedViewModel) : LevelResultView(sharedViewModel) { setBody(chart_); }

private:
    Caption refreshResult() override {
        std::vector<ClassCurves> classes;
        for (int c = 0; c < sizeOf(predictions().classes); ++c) {
            ClassCurves& curves = classes.emplace_back(toQString(predictions().classes[c]));
            for (const auto& result : results()) {
                curves.history.push_back(result->predictions.computePrCurve(c));
            }
            curves.averagePrecision = 100 * computeAveragePrecision(curves.history.back());
        }
        chart_->setContent(createPrChart(classes, viewModel.selectedNode().graph, Theme::fromPalette(palette())));
        const QString suffix = results().size() > 1 ? Ui::tr(". Earlier levels are faded.") : ".";
        return {Ui::tr("Precision-recall curves"),
                Ui::tr("With average precision per class, on %1%2").arg(describeEvaluationSet(), suffix)};
    }

    Chart* chart_ = new Chart;
};

class ConfusionView : public LevelResultView, public Tabular {
public:
    explicit ConfusionView(ClassifierViewModel& sharedViewModel) : LevelResultView(sharedViewModel) {
        setBody(createFigure(&ConfusionView::drawFigure, "confusion"));
    }

    Table toTable() const override {
        if (results().empty()) {
            return {};
        }

        const auto confusionMatrix = predictions().computeConfusionMatrix();
        Table rows{{"True class"}};
        for (int trueClass = 0; trueClass < sizeOf(confusionMatrix); ++trueClass) {
            rows.front().emplace_back(predictions().classes[trueClass]);
            rows.push_back({predictions().classes[trueClass]});
            rows.back().append_range(std::ranges::to<std::vector<double>>(confusionMatrix[trueClass]));
        }
        return rows;
    }

private:
    Caption refreshResult() override {
        const QString accuracy = formatNumber(predictions().computeAccuracy(), 1);
        return {Ui::tr("Confusion matrix"), Ui::tr("Accuracy %1% on %2.").arg(accuracy, describeEvaluationSet())};
    }

    void showImages(int trueClass, int predictedClass) {
        std::vector<std::string> imageNames;
        for (int i = 0; i < predictions().imageCount(); ++i) {
            if (predictions().labels[i] == trueClass && predictions().getPrediction(i) == predictedClass) {
                imageNames.push_back(predictions().imageNames[i]);
            }
        }
        Q_EMIT viewModel.imagesRequested(imageNames);
        Q_EMIT viewModel.viewRequested("why");
    }

    void drawFigure(FigurePainter& painter) {
        const std::vector<std::string>& classes = predictions().classes;
        const auto confusionMatrix = predictions().computeConfusionMatrix();
        const int classCount = sizeOf(classes);
        double labelWidth = painter.measureText(Ui::tr("True class"), TextStyle::Small);
        for (const std::string& name : classes) {
            labelWidth = std::max(labelWidth, painter.measureText("00  " + toQString(name), TextStyle::Small));
        }
        labelWidth = std::min(labelWidth + 8, 0.4 * painter.bounds.width());
        const QRectF matrixRect = painter.bounds.adjusted(labelWidth, 32, 0, 0);
        const QSizeF cellSize(std::min(matrixRect.width() / classCount, 110.0),
                              std::min(matrixRect.height() / classCount, 80.0));
        const bool hasLabels = cellSize.height() >= 12 && cellSize.width() >= 14;
        painter.drawLabel({labelWidth, 0, cellSize.width() * classCount, 14}, Ui::tr("Predicted class"),
                          TextStyle::Small, Qt::AlignHCenter);
        painter.drawLabel({0, 15, labelWidth, 14}, Ui::tr("True class"), TextStyle::Small);
        for (int trueClass = 0; trueClass < classCount; ++trueClass) {
            const double top = matrixRect.top() + trueClass * cellSize.height();
            if (hasLabels) {
                const QString number = QString::number(trueClass + 1);
                painter.drawLabel({labelWidth + trueClass * cellSize.width(), 15, cellSize.width(), 14}, number,
                                  TextStyle::Small, Qt::AlignHCenter, painter.theme.text);
                painter.drawLabel({0, top, labelWidth - 6, cellSize.height()},
                                  number + "  " + toQString(classes[trueClass]), TextStyle::Small, Qt::AlignLeft,
                                  painter.theme.text);
            }
            const int rowTotal = std::max(1, std::ranges::fold_left(confusionMatrix[trueClass], 0, std::plus()));
            for (const auto& [predictedClass, count] : std::views::enumerate(confusionMatrix[trueClass])) {
                const QRectF cellRect(QPointF(labelWidth + predictedClass * cellSize.width(), top),
                                      cellSize - (hasLabels ? QSizeF(2, 2) : QSizeF(0, 0)));
                drawCell(painter, cellRect, trueClass, predictedClass, count, rowTotal, hasLabels);
            }
        }
    }

    void drawCell(FigurePainter& painter, const QRectF& cellRect, int trueClass, int predictedClass, int count,
                  double rowTotal, bool hasLabels) {
        const double fraction = count / rowTotal;
        const QColor colour = trueClass == predictedClass ? painter.theme.accent : painter.theme.error;
        painter.fillRoundedRect(cellRect,
                                count == 0 ? painter.theme.window : applyAlpha(colour, 0.25 + 0.75 * fraction), 3);
        if (count > 0) {
            painter.drawLabel(cellRect, hasLabels ? QString::number(count) : "", TextStyle::Muted, Qt::AlignHCenter,
                              fraction > 0.5 ? painter.theme.card : painter.theme.text);
            const QString toolTip =
                Ui::tr("%1 of %2 predicted as %3. Click for an explanation.")
                    .arg(formatCountText(count, "image"), toQString(predictions().classes[trueClass]),
                         toQString(predictions().classes[predictedClass]));
            painter.addHotspot(cellRect, {QString("cell %1 %2").arg(trueClass).arg(predictedClass), toolTip,
                                          [=, this] { showImages(trueClass, predictedClass); }});
        }
    }
};

class FisherView : public LevelResultView {
public:
    explicit FisherView(ClassifierViewModel& sharedViewModel) : LevelResultView(sharedViewModel) {
        setBody(chart_);
        connect(chart_, &Chart::pointClicked, this, [this](int seriesIndex, int pointIndex) {
            viewModel.selectNodeByUser(nodes_[seriesIndex][pointIndex]);
        });
    }

private:
    Caption refreshResult() override {
        const Theme theme = Theme::fromPalette(palette());
        const bool isHeldOut = latestResult().isHeldOut;
        ChartContent content{
            .x = {Ui::tr("On training images")},
            .y = {.label = isHeldOut ? Ui::tr("On held-out images") : Ui::tr("Level"), .hasIntegerTicks = !isHeldOut},
            .legendCorner = Qt::AlignTop | Qt::AlignLeft};
        content.series.push_back({Ui::tr("Not selected"), applyAlpha(theme.faint, 0.5), Style::Dots, {}, 3});
        for (int level = 1; level <= latestResult().level; ++level) {
            const QColor colour = applyAlpha(theme.getCategoryColour(level - 1), 0.8);
            content.series.push_back({Ui::tr("Level %1").arg(level), colour, Style::Dots, {}, level == 1 ? 3.5 : 5});
        }
        content.series.push_back({{}, theme.text, Style::Ring, {}, 12});
        nodes_.assign(content.series.size(), {});
        for (const LevelResult::FeatureScore& score : latestResult().scores) {
            const QPointF point(score.trainingScore, isHeldOut ? score.heldOutScore : score.level);
            const auto addPoint = [&](int seriesIndex) {
                content.series[seriesIndex].points.append(point);
                nodes_[seriesIndex].push_back(score.feature.node);
            };
            addPoint(score.isSelected ? score.level : 0);
            if (score.feature.node == viewModel.selectedNode() && score.feature.kind == Feature::Kind::Activation) {
                addPoint(sizeOf(nodes_) - 1);
            }
        }
        chart_->setContent(std::move(content));
        return {Ui::tr("Fisher scores"), Ui::tr("How well each feature separates one class."), true,
                Ui::tr("Click to select.")};
    }

    Chart* chart_ = new Chart;
    /// nodes_[seriesIndex][pointIndex] is the node of that chart point.
    std::vector<std::vector<NodeId>> nodes_;
};

class ResultsView : public LevelResultView {
public:
    explicit ResultsView(ClassifierViewModel& sharedViewModel) : LevelResultView(sharedViewModel) {
        auto* grid = new QGridLayout;

        grid->addWidget(new PrView(sharedViewModel), 0, 0, 2, 1);
        grid->addWidget(new ConfusionView(sharedViewModel), 0, 1);
        grid->addWidget(new FisherView(sharedViewModel), 1, 1);
        for (int i = 0; i < grid->count(); ++i) {
            static_cast<View*>(grid->itemAt(i)->widget())->useEmbeddedStyle();
        }
        grid->setColumnStretch(0, 5);
        grid->setColumnStretch(1, 6);
        grid->setHorizontalSpacing(18);
        grid->setVerticalSpacing(8);
        setBody(grid);
    }

private:
    Caption refreshResult() override {
        QStringList levelSummaries;
        for (const auto& result : results()) {
            const QString accuracy = formatNumber(result->predictions.computeAccuracy(), 1);
            levelSummaries << Ui::tr("%1% with %2").arg(accuracy, formatCountText(result->level, "level"));
        }
        QString explanation = levelSummaries.join("  →  ");
        if (const int count = results().front()->predictions.imageCount(); count != predictions().imageCount()) {
            explanation += Ui::tr(". Earlier levels were evaluated on a sample of %1.").arg(count);
        }
        const QString title = Ui::tr("Accuracy %1%: %2 of %3").arg(formatNumber(predictions().computeAccuracy(), 1));
        return {title.arg(predictions().countCorrect()).arg(describeEvaluationSet()), explanation};
    }
};

} // namespace

const ViewDefinition kResultsView =
    defineView<ResultsView>("results", QT_TRANSLATE_NOOP("views", "Results"), RequiredInput::Results);
const ViewDefinition kPrView = defineView<PrView>("pr", nullptr, RequiredInput::Results);
const ViewDefinition kConfusionView = defineView<ConfusionView>("confusion", nullptr, RequiredInput::Results);
const ViewDefinition kFisherView = defineView<FisherView>("fisher", nullptr);

} // namespace partscope
