#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/detector/glyphs.h"
#include "widgets/views/detector/view_model.h"

namespace partscope {
namespace {

void drawPreview(FigurePainter& painter, const QRectF& area, const FeatureMap& orientations) {
    drawHogGlyphs(painter, area, orientations);
}

/// Only reductions are interpolated, so that cells stay distinct.
void drawPreview(FigurePainter& painter, const QRectF& area, const Image& image) {
    painter.setRenderHint(QPainter::SmoothPixmapTransform, image.width > area.width());
    painter.drawImage(area, toQImage(image));
}

void drawPreview(FigurePainter& painter, const QRectF& area, const Matrix& heatMap) {
    Image image(heatMap.columns, heatMap.rows);
    image.pixels =
        mapToVector(heatMap.values, [](float x) { return std::isnan(x) ? qRgb(14, 17, 23) : getHeatColour(x).rgb(); });
    drawPreview(painter, area, image);
}

class DescriptorsView : public DetectorView {
public:
    explicit DescriptorsView(DetectorViewModel& sharedViewModel) : DetectorView(sharedViewModel) {
        setBody(createFigure(&DescriptorsView::drawFigure, "descriptors"));
    }

private:
    bool isWindowShown() const { return !isFullImage_ && viewModel.selectedDetection() != nullptr; }

    Caption refreshBody() override {
        if (!viewModel.selectedImage().analysis) {
            return viewModel.createNoImageCaption();
        }
        const QString prefix = isWindowShown() ? Ui::tr("the selected %1 in ").arg(viewModel.className()) : "";
        return {Ui::tr("Descriptors of %1%2").arg(prefix, viewModel.selectedImage().name),
                Ui::tr("The detector operates on these per-cell features, not on raw pixels.")};
    }

    void drawFigure(FigurePainter& painter) {
        const auto& analysis = viewModel.selectedImage().analysis;
        QRectF area = painter.bounds;
        QRectF chipRow = takeBottom(area, 24, 8);
        for (const auto& [label, isFullImage] :
             {std::pair(Ui::tr("Selected detection"), false), {Ui::tr("Full image"), true}}) {
            if (isFullImage || viewModel.selectedDetection()) {
                painter.drawChip(chipRow, label, isWindowShown() != isFullImage, [this, isFullImage] {
                    isFullImage_ = isFullImage;
                    invalidate();
                });
            }
        }
        const auto& features = isWindowShown() ? viewModel.selectedDetection()->window : analysis->imagePreview;
        const int columnCount = std::max(
            3, static_cast<int>(std::ranges::count_if(
                   features.descriptors, [](const ChannelPreview& preview) { return !preview.caption.empty(); })) /
                       2 +
                   1);
        const QSizeF panelSize((area.width() + 14) / columnCount - 14, (area.height() - 10) / 2);
        int panelIndex = 0;
        const auto addPanel = [&](const QString& title, const QString& description) {
            const auto [row, column] = std::div(panelIndex++, columnCount);
            QRectF cell(area.topLeft() + QPointF(column * (panelSize.width() + 14), row * (panelSize.height() + 10)),
                        panelSize);
            return drawPanelTitle(painter, cell, title, description, toSize(features.image));
        };
        const auto [width, height] = features.gridSize;
        painter.drawScaledImage(addPanel(Ui::tr("Pixels"), Ui::tr("%1 × %2 cells").arg(width).arg(height)),
                                toQImage(features.image));
        for (const auto& [descriptor, options, preview] : std::views::zip(
                 getDetectorDescriptors(), viewModel.snapshot().model.options.descriptors, features.descriptors)) {
            const QString name = toQString(descriptor.name);
            if (!preview.caption.empty()) {
                const QRectF panel =
                    addPanel(options.enabled ? name : Ui::tr("%1 (disabled)").arg(name), toQString(preview.caption));
                std::visit([&](const auto& content) { drawPreview(painter, panel, content); }, preview.content);
            }
        }
    }

    bool isFullImage_ = false;
};

} // namespace

const ViewDefinition kDescriptorsView =
    defineView<DescriptorsView>("descriptors", QT_TRANSLATE_NOOP("views", "Descriptors"), RequiredInput::Image, true);

} // namespace partscope
