#include "app/annotate/crop_tab.h"

#include "engine/io/image_file.h"
#include "widgets/common/controls.h"

namespace partscope {

CropTab::CropTab(const QString& name, AnnotationDocument& annotationDocument)
    : document(annotationDocument), grid(new CropGrid(readImage)), titleLabel_(new ElidedLabel("heading")),
      descriptionLabel_(createParagraph({})), headerLayout_(createRow({{titleLabel_, 1}})) {
    setObjectName(name + " view");
    setFocusProxy(grid);
    grid->setObjectName(name);
    setLayout(createColumn({headerLayout_, descriptionLabel_, {grid, 1}}));
    connect(&document, &AnnotationDocument::imagesChanged, this, &CropTab::invalidate);
}

void CropTab::invalidate() {
    if (isVisible()) {
        populateGrid();
    }
}

QWidget* CropTab::addButton(const QString& text, const QString& toolTip, bool needsSelection,
                            const std::function<void()>& callback) {
    QPushButton* button = createButton(text, text, toolTip);

    headerLayout_->addWidget(button);
    connect(button, &QPushButton::clicked, this, callback);
    if (needsSelection) {
        const auto updateEnabled = [this, button] { button->setEnabled(hasSelection()); };
        connect(grid->selectionModel(), &QItemSelectionModel::selectionChanged, button, updateEnabled);
        connect(grid->model(), &QAbstractItemModel::modelReset, button, updateEnabled);
        updateEnabled();
    }
    return button;
}

void CropTab::editCrops(const QString& title, const std::vector<int>& rows,
                        const std::function<void(Annotations&, int)>& edit) {
    std::map<int, std::vector<int>> rowsByImage;
    std::map<int, AnnotationDocument::EditFunction> changes;
    for (const int row : rows) {
        const int imageIndex = grid->getCrop(row).imageIndex;
        rowsByImage[imageIndex].push_back(row);
        changes[imageIndex] = [&, imageIndex](AnnotationRecord& record) {
            for (const int imageRow : rowsByImage[imageIndex]) {
                edit(record.objects, imageRow);
            }
        };
    }
    document.editImages(title, changes);
}

void CropTab::setCaption(const QString& title, const QString& description) {
    setAccessibleName(title);
    titleLabel_->setText(title);
    descriptionLabel_->setText(description);
}

} // namespace partscope
