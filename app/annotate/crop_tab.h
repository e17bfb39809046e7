#pragma once

#include "app/session/annotation_document.h"
#include "widgets/common/crop_grid.h"

class QBoxLayout;
class QLabel;

namespace partscope {

/// A tab with a title, buttons and a grid of crops. The grid is populated only while the tab is visible.
class CropTab : public QWidget {
    Q_OBJECT

public:
    bool hasSelection() const { return !grid->selectedRows().empty(); }

Q_SIGNALS:
    /// `suggestedClass` is the model's prediction, used if `box` is not an existing label.
    void boxActivated(int imageIndex, const partscope::Box& box, const std::string& suggestedClass);

protected:
    CropTab(const QString& name, AnnotationDocument& annotationDocument);

    virtual void populateGrid() = 0;
    void invalidate();
    void showEvent(QShowEvent* /*event*/) override { populateGrid(); }
    /// With `needsSelection`, the button is enabled only while a crop is selected.
    QWidget* addButton(const QString& text, const QString& toolTip, bool needsSelection,
                       const std::function<void()>& callback);
    /// Calls `edit(annotations, row)` for each of the grid's `rows` in order, as one undoable command.
    void editCrops(const QString& title, const std::vector<int>& rows,
                   const std::function<void(Annotations&, int)>& edit);
    void setCaption(const QString& title, const QString& description);

    AnnotationDocument& document;
    CropGrid* grid;

private:
    QLabel* titleLabel_;
    QLabel* descriptionLabel_;
    QBoxLayout* headerLayout_;
};

} // namespace partscope
