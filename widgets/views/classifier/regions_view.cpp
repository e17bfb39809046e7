#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/classifier/belief_drawing.h"
#include "widgets/views/classifier/view_model.h"

namespace partscope {
namespace {

class RegionsView : public ClassifierView {
public:
    explicit RegionsView(ClassifierViewModel& sharedViewModel) : ClassifierView(sharedViewModel) { setBody(figure_); }

private:
    bool isExtractingRegions() const { return viewModel.snapshot().activity.kind == Activity::Kind::Regions; }

    Caption refreshBody() override {
        const auto& image = viewModel.selectedImage();
        if (isExtractingRegions()) {
            return {Ui::tr("Detecting regions"), Ui::tr("Training starts by extracting local regions from each image, "
                                                        "each with a position, scale and orientation.")};
        }
        if (!image.analysis) {
            return {image.error.isEmpty() ? Ui::tr("No image selected") : Ui::tr("Cannot load this image"),
                    image.error.isEmpty() ? Ui::tr("Select an image on the left to see its regions.") : image.error,
                    false};
        }
        return {image.name,
                Ui::tr("The model represents this image as %1, each with a position, scale and orientation.")
                    .arg(formatCountText(sizeOf(image.analysis->regions), "region")),
                true, Ui::tr("Scroll to zoom, drag to pan.")};
    }

    void drawFigure(FigurePainter& painter) {
        const auto& image = viewModel.selectedImage();
        const Activity& activity = viewModel.snapshot().activity;
        const Image& workingImage = isExtractingRegions() ? activity.image : image.analysis->image;
        const auto& regions = isExtractingRegions() ? activity.regions : image.analysis->regions;
        QRectF area = painter.bounds;
        QRectF chipRow = takeBottom(area, 24, 10);
        for (const auto& [label, count] : {std::pair(Ui::tr("Image only"), 0),
                                           {Ui::tr("Random sample"), 60},
                                           {Ui::tr("All regions"), kAllRegions}}) {
            painter.drawChip(chipRow, label, maxRegionCount_ == count, [this, count] { maxRegionCount_ = count; });
        }
        figure_->drawZoomable(painter, area, [&] {
            drawBackdrop(painter, area, isExtractingRegions() ? workingImage : image.backdrop(), workingImage, 0);
            drawRegions(painter, regions);
        });
    }

    void drawRegions(FigurePainter& painter, const std::vector<AffineFrame>& regions) const {
        const QTransform screenTransform = painter.worldTransform();
        // QPainter draws 1-pixel lines many times faster than wider ones.
        QPen pen(QColor(255, 214, 92, maxRegionCount_ == kAllRegions ? 90 : 255), 1);
        pen.setCosmetic(true);
        painter.setPen(pen);
        for (const int regionIndex : Random("shown").sampleWithoutReplacement(sizeOf(regions), maxRegionCount_)) {
            painter.setWorldTransform(toTransform(regions[regionIndex]) * screenTransform);
            painter.drawEllipse(QPointF(), 1, 1);
            painter.drawLine(0, 0, 1, 0);
        }
    }

    static constexpr int kAllRegions = std::numeric_limits<int>::max();

    FigureWidget* figure_ = createFigure(&RegionsView::drawFigure);
    int maxRegionCount_ = 60;
};

} // namespace

const ViewDefinition kRegionsView =
    defineView<RegionsView>("regions", QT_TRANSLATE_NOOP("views", "Image"), RequiredInput::Image);

} // namespace partscope
