#include "app/annotate/gallery_tab.h"

#include "widgets/annotator/class_panel.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

namespace partscope {

GalleryTab::GalleryTab(AnnotationDocument& annotationDocument) : CropTab("gallery", annotationDocument) {
    const auto deleteSelection = [this] {
        editSelected(Ui::tr("Delete"), [](Annotations& objects, int index) { objects.erase(objects.begin() + index); });
    };
    addButton(Ui::tr("Relabel…"), Ui::tr("Change the class of the selected boxes (1 to 9)"), true, [this] {
        promptForClass(this, Ui::tr("Relabel"), Ui::tr("Select a class or enter a new one:"),
                       toQStringList(document.classes()), toQString(className_),
                       [this](const QString& name) { relabelSelected(name.toStdString()); });
    });
    addButton(Ui::tr("Delete"), Ui::tr("Delete the selected boxes (Del)"), true, deleteSelection);
    addShortcut(*grid, Ui::tr("Delete"), {Qt::Key_Delete}, deleteSelection);
    connect(&document, &AnnotationDocument::datasetOpened, this, &GalleryTab::invalidate);

    connect(grid, &CropGrid::doubleClicked, this, [this](const QModelIndex& index) {
        const Crop crop = grid->getCrop(index.row());
        Q_EMIT boxActivated(crop.imageIndex, crop.box, {});
    });
}

void GalleryTab::showClass(const std::string& name) {
    if (std::exchange(className_, name) != name) {
        invalidate();
    }
}

void GalleryTab::populateGrid() {
    std::vector<Crop> crops;
    annotationIndices_.clear();
    for (const auto& [index, record] : std::views::enumerate(document.dataset().records)) {
        for (const auto& [objectIndex, object] : std::views::enumerate(record.objects)) {
            if (object.label == className_) {
                const QString size = formatNumber(object.box.width(), 0) + " × " + formatNumber(object.box.height(), 0);
                crops.emplace_back(record.path, object.box, toQString(record.path.filename()) + "\n" + size, index);
                annotationIndices_.push_back(objectIndex);
            }
        }
    }
    const QString title = toQString(className_) + ": " + formatBoxCount(sizeOf(crops));
    const QString help =
        Ui::tr("Select mislabelled boxes and press the number of their class. Double-click to open the image.");
    setCaption(className_.empty() ? Ui::tr("No boxes yet") : title,
               crops.empty() ? Ui::tr("Shows every box of the class selected on the right.") : help);
    grid->setCrops(std::move(crops));
}

void GalleryTab::relabelSelected(const std::string& name) {
    editSelected(Ui::tr("Change class"), [&](Annotations& objects, int index) { objects[index].label = name; });
}

void GalleryTab::editSelected(const QString& title, const std::function<void(Annotations&, int)>& change) {
    std::vector<int> rows = grid->selectedRows();
    std::ranges::sort(rows, std::greater());
    editCrops(title, rows, [&](Annotations& objects, int row) { change(objects, annotationIndices_[row]); });
}

} // namespace partscope
