#include "engine/numeric/statistics.h"
#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/belief_drawing.h"
#include "widgets/views/classifier/node_tiles.h"
#include "widgets/views/classifier/view_model.h"
#include "widgets/views/waterfall.h"

namespace partscope {
namespace {

constexpr QRgb kSupportingColour = 0x4BE3D4;
constexpr QRgb kOpposingColour = 0xFF9A52;
constexpr int kAllTerms = std::numeric_limits<int>::max();

/// Positions badges inside `bounds`, shifting them horizontally to avoid overlap.
struct BadgeLayout {
    QRectF bounds;
    std::vector<QPointF> positions;

    QPointF placeBadge(QPointF preferredPosition) {
        QPointF position(qBound(bounds.left(), preferredPosition.x(), bounds.right()),
                         qBound(bounds.top(), preferredPosition.y(), bounds.bottom()));
        const double step = position.x() < bounds.center().x() ? 6 : -6;
        while (std::ranges::any_of(positions, [&](QPointF other) { return QLineF(position, other).length() < 17; })) {
            position.rx() += step;
        }
        return positions.emplace_back(position);
    }
};

QString formatTermName(const MarginTerm& term) {
    switch (term.kind) {
    case MarginTerm::Kind::Bias:
        return Ui::tr("Bias");
    case MarginTerm::Kind::Activations:
        return term.level == 1 ? Ui::tr("Word activations") : Ui::tr("Level %1 compounds").arg(term.level);
    case MarginTerm::Kind::WordFrequencies:
        return Ui::tr("Word frequencies");
    case MarginTerm::Kind::Texture:
        return Ui::tr("Texture");
    case MarginTerm::Kind::ClassToken:
        return Ui::tr("Class token");
    case MarginTerm::Kind::VoteClamping:
        return Ui::tr("One-vs-one vote");
    }
    std::unreachable();
}

/// `fraction` is the margin of a cell, from -1 to 1.
QColor getEvidenceColour(double fraction) {
    return applyAlpha(QColor(fraction < 0 ? kOpposingColour : kSupportingColour), 0.7 * std::abs(fraction));
}

QImage renderEvidence(const EvidenceMap& evidence) {
    const Matrix& cells = evidence.cells();
    // The strongest cells saturate, so that one node does not hide the rest.
    const float strongMargin = computeQuantile(mapToVector(cells.values, [](float x) { return std::abs(x); }), 0.97F);
    const float scale = std::max({strongMargin, 0.05F * std::ranges::max(cells.values), 1e-12F});
    return toQImage(cells, [&](float margin) { return getEvidenceColour(std::clamp(margin / scale, -1.F, 1.F)); });
}

class ExplanationView : public ClassifierView, public Tabular {
public:
    explicit ExplanationView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) {
        setBody(figure_);
    }

    Table toTable() const override { return isReady() ? createTermTable(listMarginTerms()) : Table(); }

private:
    const ClassifierViewModel::SelectedImage& selectedImage() const { return viewModel.selectedImage(); }
    bool isReady() const { return selectedImage().analysis && !selectedImage().analysis->explanations.empty(); }
    const ClassifierModel& model() const { return selectedImage().snapshot->model; }
    const Explanation& getExplanation(int rank) const { return selectedImage().analysis->explanations[rank]; }
    const Explanation& currentExplanation() const { return getExplanation(showsAlternative_ ? 1 : 0); }
    QString getClassName(int classIndex) const { return selectedImage().getClassName(classIndex); }

    Caption refreshBody() override {
        if (!isReady()) {
            const QString help = Ui::tr(
                "Train or open a model and select an image to decompose its prediction into terms, nodes and regions.");
            return {Ui::tr("No prediction to explain yet"), help, false};
        }
        const auto& image = selectedImage();
        showsAlternative_ = std::exchange(imageName_, image.name) == image.name && showsAlternative_;
        const QString predictedClass = getClassName(getExplanation(0).label);
        const bool isIncorrect = !image.trueClass.isEmpty() && image.trueClass != predictedClass;
        const QString suffix = isIncorrect ? Ui::tr(", not %1").arg(image.trueClass) : "";
        return {Ui::tr("Why %1 is predicted as %2%3").arg(image.name, predictedClass, suffix), describePrediction(),
                true, Ui::tr("Click a term for its map. Click a node for its patches, and again for its belief.")};
    }

    QString describePrediction() const {
        const float margin = getExplanation(0).margin;
        const QString lead = formatNumber(margin - getExplanation(1).margin, 2);
        const bool isTextureDropped = model().options.usesTexture() && model().decision.textureMean.empty();
        const QString textureName = model().options.usesPretrained() ? Ui::tr("class token") : Ui::tr("texture");
        return Ui::tr("%1%2.%3").arg(
            margin < 0 ? Ui::tr("All margins are negative. The largest is ") : Ui::tr("The largest margin is "),
            Ui::tr("%1 above %2").arg(lead, getClassName(getExplanation(1).label)),
            isTextureDropped ? Ui::tr(" The %1 is not used: it did not help in cross-validation.").arg(textureName)
                             : "");
    }

    WaterfallTerms listMarginTerms() const {
        return mapToVector(currentExplanation().terms, [](const MarginTerm& term) {
            return WaterfallTerms::value_type(formatTermName(term), term.evidence.computeTotal());
        });
    }

    EvidenceMap getDisplayedEvidence() const {
        const Explanation& explanation = currentExplanation();
        return termIndex_ < sizeOf(explanation.terms) ? explanation.terms[termIndex_].evidence
                                                      : explanation.sumEvidence();
    }

    void drawTerms(FigurePainter& painter, QRectF area, const EvidenceMap& evidence) {
        const WaterfallTerms terms = listMarginTerms();
        QRectF legendArea = takeBottom(area, 58, 4);
        const int maxRowCount = static_cast<int>(area.height() / kWaterfallRowHeight) - 1;
        QRectF rows = area;
        // The last row is the total. Merged rows have no map.
        for (int row = 0; row <= sizeOf(terms) && sizeOf(terms) <= maxRowCount; ++row) {
            const QRectF rowRect = takeTop(rows, kWaterfallRowHeight).adjusted(-4, 0, 0, 0);
            if (row == std::min(termIndex_, sizeOf(terms))) {
                painter.fillRoundedRect(rowRect, painter.theme.highlight);
            }
            const int termIndex = row < sizeOf(terms) ? row : kAllTerms;
            painter.addHotspot(rowRect, {"term " + QString::number(row), Ui::tr("Show where this comes from"),
                                         [this, termIndex] { termIndex_ = termIndex; }});
        }
        drawWaterfall(painter, area, terms, maxRowCount);

        QRectF keyRow = takeTop(legendArea, 18, 2);
        for (const auto& [label, fraction] : {std::pair(Ui::tr("Evidence for"), 1), {Ui::tr("Evidence against"), -1}}) {
            painter.fillRoundedRect(takeLeft(keyRow, 12, 6).adjusted(0, 3, 0, -3), getEvidenceColour(fraction), 3);
            painter.drawLabel(takeLeft(keyRow, painter.measureText(label, TextStyle::Small) + 2, 14), label,
                              TextStyle::Small);
        }
        const float total = evidence.computeTotal();
        const QString summary = Ui::tr("%1 = %2 in the map, and %3 without a position (bias, absent nodes).")
                                    .arg(formatSigned(total), formatSigned(total - evidence.globalMargin()),
                                         formatSigned(evidence.globalMargin()));
        painter.drawParagraph(legendArea, summary, TextStyle::Small);
    }

    void drawFigure(FigurePainter& painter) {
        QRectF area = painter.bounds;
        QRectF chipRow = takeTop(area, 24, 10);
        for (const int rank : {0, 1}) {
            const QString label =
                getClassName(getExplanation(rank).label) + "  " + formatSigned(getExplanation(rank).margin);
            painter.drawChip(chipRow, label, showsAlternative_ == (rank == 1),
                             [this, rank] { showsAlternative_ = rank == 1; });
        }
        if (!selectedImage().trueClass.isEmpty()) {
            QRectF buttonRect = takeRight(chipRow, painter.measureText(Ui::tr("Edit label"), TextStyle::Muted) + 26);
            painter.drawChip(buttonRect, Ui::tr("Edit label"), false,
                             {"edit label", Ui::tr("Open this image in Annotate to change its class"),
                              [this] { Q_EMIT viewModel.labelEditRequested({}); }});
        }
        const int rowCount = std::clamp(static_cast<int>((area.height() - 310) / 30), 2, 5);
        QRectF listArea = takeBottom(area, 22 + 30 * rowCount, 10);
        drawEvidenceList(painter, takeLeft(listArea, listArea.width() / 2 - 10, 20), true);
        drawEvidenceList(painter, listArea, false);
        const EvidenceMap evidence = getDisplayedEvidence();
        drawTerms(painter, takeRight(area, 0.46 * area.width(), 18), evidence);
        figure_->drawZoomable(painter, area, [&] {
            drawBackdrop(painter, area, selectedImage().backdrop(), selectedImage().analysis->image, 90);
            painter.setRenderHint(QPainter::SmoothPixmapTransform);
            painter.drawImage(QRectF({}, toSize(evidence.imageSize())), renderEvidence(evidence));
            // The nodes belong to the total, not to one term.
            const int markerCount = termIndex_ < sizeOf(currentExplanation().terms) ? 0 : rowCount;
            BadgeLayout badgeLayout{area.adjusted(9, 9, -9, -9)};
            drawNodeMarkers(painter, currentExplanation().negativeNodes, markerCount, kOpposingColour, 'a',
                            badgeLayout);
            drawNodeMarkers(painter, currentExplanation().positiveNodes, markerCount, kSupportingColour, '1',
                            badgeLayout);
        });
    }

    Hotspot createNodeHotspot(NodeId id, const QString& name) const {
        return {name, formatNodeTitle(model().getGraph(id), id.node), [this, id] {
                    if (viewModel.selectedNode() == id) {
                        Q_EMIT viewModel.viewRequested("belief");
                    }
                    viewModel.selectNodeByUser(id);
                }};
    }

    static void drawBadge(FigurePainter& painter, QPointF centre, QChar symbol, const QColor& colour) {
        const QRectF badgeRect(centre - QPointF(8, 8), QSizeF(16, 16));
        painter.fillRoundedRect(badgeRect.adjusted(-1, -1, 1, 1), QColor(16, 18, 24), 9);
        painter.fillRoundedRect(badgeRect, colour, 8);
        painter.drawLabel(badgeRect, symbol, TextStyle::Small, Qt::AlignHCenter, QColor(16, 18, 24));
    }

    void drawNodeMarkers(FigurePainter& painter, const std::vector<NodeAttribution>& evidence, int maxCount,
                         const QColor& colour, char firstSymbol, BadgeLayout& badgeLayout) const {
        for (int r = 0; r < std::min(maxCount, sizeOf(evidence)); ++r) {
            if (const NodeId id = evidence[r].contribution.node; evidence[r].isPresent) {
                const AffineFrame& frame = evidence[r].peak.frame;
                if (id == viewModel.selectedNode()) {
                    drawPatchOutline(painter, model().getGraph(id), id.node, frame, Qt::white, 2);
                }
                const QPointF peak = painter.worldTransform().map(toPoint(frame.centre));
                const QPointF badgeCentre = badgeLayout.placeBadge(peak - QPointF(0, 24));
                painter.save();
                painter.setWorldTransform({});
                painter.setPen(QPen(Qt::white, 1.2));
                painter.drawLine(peak, badgeCentre);
                drawBadge(painter, badgeCentre, QChar(firstSymbol + r), colour);
                painter.addHotspot({badgeCentre - QPointF(9, 9), QSizeF(18, 18)}, createNodeHotspot(id, {}));
                painter.restore();
            }
        }
    }

    void drawEvidenceList(FigurePainter& painter, QRectF area, bool isSupporting) const {
        const Explanation& explanation = currentExplanation();
        const auto& evidence = isSupporting ? explanation.positiveNodes : explanation.negativeNodes;
        const QString title = isSupporting ? Ui::tr("Evidence for %1") : Ui::tr("Evidence against %1");
        const QString hotspotName = isSupporting ? "supporting %1" : "opposing %1";
        const QColor colour(isSupporting ? kSupportingColour : kOpposingColour);
        painter.drawLabel(takeTop(area, 20, 2), title.arg(getClassName(explanation.label)), TextStyle::Strong);
        for (int r = 0; r < sizeOf(evidence) && area.height() >= 28; ++r) {
            const NodeId id = evidence[r].contribution.node;
            QRectF row = takeTop(area, 28, 2);
            painter.fillRoundedRect(row, id == viewModel.selectedNode() ? painter.theme.highlight : painter.theme.card);
            painter.addHotspot(row, createNodeHotspot(id, hotspotName.arg(r)));
            drawBadge(painter, takeLeft(row, 22, 2).center(), QChar((isSupporting ? '1' : 'a') + r),
                      evidence[r].isPresent ? colour : painter.theme.faint);
            painter.drawScaledImage(takeLeft(row, 28, 8), toQImage(selectedImage().snapshot->renderNode(id)));
            painter.drawLabel(takeRight(row, 52, 4), formatSigned(evidence[r].contribution.margin, 3),
                              TextStyle::Compact, Qt::AlignRight);
            const QString state = evidence[r].isPresent ? Ui::tr("Present: ") : Ui::tr("Absent: ");
            const QString name = formatNodeName(model().getGraph(id), id.node).toLower();
            painter.drawLabel(row, Ui::tr("%1%2 of %3").arg(state, name, getClassName(id.graph)), TextStyle::Muted);
        }
    }

    FigureWidget* figure_ = createFigure(&ExplanationView::drawFigure, "why");
    QString imageName_;
    /// The alternative is the true class if the prediction is incorrect, otherwise the second-ranked class.
    bool showsAlternative_ = false;
    /// The term whose map is shown.
    int termIndex_ = kAllTerms;
};

} // namespace

const ViewDefinition kExplanationView =
    defineView<ExplanationView>("why", QT_TRANSLATE_NOOP("views", "Why"), RequiredInput::Image);

} // namespace partscope
