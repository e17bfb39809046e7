#pragma once

#include "app/session/annotation_document.h"
#include "widgets/common/image_list.h"

class QLineEdit;

namespace partscope {

/// The list of a document's images, with filters by review state, class and file name.
class AnnotationImageList : public ImageList {
public:
    explicit AnnotationImageList(AnnotationDocument& document);

    /// Rebuilds the list and selects the image named `imageName`, if it exists.
    void reloadEntries(const std::string& imageName);

private:
    void updateClassFilter();
    void applyFilters();

    AnnotationDocument& document_;
    QComboBox* classFilter_;
    QLineEdit* nameFilter_;
};

} // namespace partscope
