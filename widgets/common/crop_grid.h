#pragma once

#include "engine/core/box.h"
#include "engine/core/sequences.h"
#include "engine/data/image_files.h"

#include <QListView>

namespace partscope {

struct Theme;
class ThumbnailCache;

struct Crop {
    std::filesystem::path path;
    Box box;
    QString caption;
    /// Not used by CropGrid; identifies the image to the caller.
    int imageIndex = 0;
};

/// A grid of box crops with some surrounding context, loaded lazily as they become visible.
class CropGrid : public QListView {
public:
    explicit CropGrid(ImageLoader loader);

    /// Preserves the scroll position.
    void setCrops(std::vector<Crop> crops);
    const Crop& getCrop(int row) const;
    std::vector<int> selectedRows() const { return mapToVector(selectedIndexes(), &QModelIndex::row); }

private:
    class Model;

    void paintItem(QPainter& painter, const Theme& theme, QRect rect, int row, bool isSelected) const;

    Model* model_;
    ThumbnailCache* thumbnails_;
};

} // namespace partscope
