#pragma once

#include "app/annotate/crop_tab.h"

namespace partscope {

/// A grid of every box of one class, for finding and relabelling outliers.
class GalleryTab : public CropTab {
public:
    explicit GalleryTab(AnnotationDocument& annotationDocument);

    void showClass(const std::string& name);
    void relabelSelected(const std::string& name);

private:
    void populateGrid() override;
    /// Calls change(annotations, index) for each selected box, in descending index order.
    void editSelected(const QString& title, const std::function<void(Annotations&, int)>& change);

    std::string className_;
    /// For each crop, its index in its image's annotations.
    std::vector<int> annotationIndices_;
};

} // namespace partscope
