#include "engine/features/pretrained/token_statistics.h"
#include "widgets/base/conversions.h"
#include "widgets/views/view_model.h"
#include "widgets/views/view_registry.h"

namespace partscope {
namespace {

class TokensView : public ModelView<ViewModel> {
public:
    explicit TokensView(ViewModel& sharedViewModel) : ModelView(sharedViewModel) {
        setBody(createFigure(&TokensView::drawFigure, "tokens"));
    }

private:
    Caption refreshBody() override {
        const auto previousTokens = std::exchange(selection_, viewModel.getEncodedSelection()).tokens;
        if (!selection_.tokens || !selection_.image) {
            return {Ui::tr("No pretrained tokens"),
                    Ui::tr("This view shows the selected image as a pretrained network sees it. It needs a model with "
                           "pretrained descriptors: the default preset selects them if the weights are installed and "
                           "they improve the accuracy."),
                    false};
        }
        if (selection_.tokens != previousTokens) {
            colours_ = renderPrincipalColours(*selection_.tokens);
            similarity_ = std::make_unique<TokenSimilarity>(*selection_.tokens);
        }
        const auto [columnCount, rowCount] = selection_.tokens->gridSize;
        return {Ui::tr("%1 as %2 × %3 tokens").arg(selection_.name).arg(columnCount).arg(rowCount),
                Ui::tr("The pretrained network describes each patch by a vector, its token. Patches of the same object "
                       "or part have similar tokens."),
                true, Ui::tr("Click a point in any panel to compare it with the others.")};
    }

    /// Draws the title of a panel, and returns the area of its image.
    QRectF addPanel(FigurePainter& painter, QRectF cell, const QString& title) {
        painter.drawLabel(takeTop(cell, 18, 4), title, TextStyle::Strong);
        const QRectF area(cell.topLeft(), toSize(*selection_.image).scaled(cell.size(), Qt::KeepAspectRatio));
        const auto selectPoint = [this](QPointF point) {
            point_ = {std::clamp(point.x(), 0.0, 1.0), std::clamp(point.y(), 0.0, 1.0)};
            update();
        };
        painter.addHotspot(area, {.name = title, .onDrag = selectPoint});
        return area;
    }

    void drawMarker(FigurePainter& painter, const QRectF& area) const {
        painter.setBrush(Qt::NoBrush);
        for (const auto& [colour, width] : {std::pair(Qt::black, 4), {Qt::white, 2}}) {
            painter.setPen(QPen(QColor(colour), width));
            painter.drawEllipse(area.topLeft() + QPointF(point_.x() * area.width(), point_.y() * area.height()), 6, 6);
        }
    }

    void drawFigure(FigurePainter& painter) {
        QRectF area = painter.bounds;
        // The similarity is the main panel. The other two are stacked beside it.
        QRectF column = takeLeft(area, 0.36 * area.width(), 16);
        const double cellHeight =
            std::min(column.height() / 2 - 5, 22 + column.width() * selection_.image->height / selection_.image->width);
        const QRectF imageArea = addPanel(painter, takeTop(column, cellHeight, 10), Ui::tr("Image"));
        const QRectF colourArea =
            addPanel(painter, takeTop(column, cellHeight), Ui::tr("First 3 principal components"));
        takeBottom(area, 26, 8);
        const QRectF similarityArea = addPanel(painter, area, Ui::tr("Similarity to the marked point"));

        const int tokenIndex =
            selection_.tokens->findTokenIndex({static_cast<float>(point_.x()), static_cast<float>(point_.y())});
        painter.drawScaledImage(imageArea, toQImage(*selection_.image));
        painter.drawScaledImage(similarityArea, toQImage(*selection_.image));
        painter.setRenderHint(QPainter::SmoothPixmapTransform, false);
        painter.drawImage(colourArea, toQImage(colours_));
        painter.drawImage(similarityArea, toQImage(similarity_->computeMap({tokenIndex}), [](float cosine) {
                              return applyAlpha(getHeatColour(cosine), 0.8);
                          }));
        painter.drawColourBar({similarityArea.bottomLeft() + QPointF(0, 8), QSizeF(220, 26)}, Ui::tr("≤ 0"),
                              Ui::tr("cosine"), "1");
        for (const QRectF& panel : {imageArea, colourArea, similarityArea}) {
            drawMarker(painter, panel);
        }
    }

    EncodedSelection selection_;
    Image colours_;
    std::unique_ptr<TokenSimilarity> similarity_;
    /// As fractions of the image size.
    QPointF point_{0.5, 0.5};
};

} // namespace

const ViewDefinition kTokensView =
    defineView<TokensView>("tokens", QT_TRANSLATE_NOOP("views", "Tokens"), RequiredInput::Image);

} // namespace partscope
