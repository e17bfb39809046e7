#include "widgets/common/crop_grid.h"

#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_painter.h"
#include "widgets/common/thumbnail_cache.h"

#include <QScrollBar>

namespace partscope {

constexpr QSize kCropSize(104, 96);

class CropGrid::Model : public QAbstractListModel {
public:
    using QAbstractListModel::QAbstractListModel;

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : sizeOf(crops_); }
    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const Crop& crop = getCrop(index.row());
        if (role == Qt::ToolTipRole) {
            return toPlainToolTip(crop.caption + "\n" + toQString(crop.path.string()));
        }
        return role == Qt::DisplayRole ? crop.caption : QVariant();
    }
    const Crop& getCrop(int row) const { return crops_[row]; }
    void setCrops(std::vector<Crop> crops) {
        beginResetModel();
        crops_ = std::move(crops);
        endResetModel();
    }

private:
    std::vector<Crop> crops_;
};

void CropGrid::paintItem(QPainter& painter, const Theme& theme, QRect rect, int row, bool isSelected) const {
    const Crop& crop = getCrop(row);
    painter.setPen(isSelected ? QPen(theme.accent, 2) : Qt::NoPen);
    painter.setBrush(isSelected ? theme.highlight : theme.window);
    painter.drawRoundedRect(rect.adjusted(2, 2, -2, -2), 6, 6);
    QRectF area = rect.adjusted(6, 6, -6, -4);
    const QImage thumbnail = thumbnails_->getThumbnail(crop.path, crop.box.scaled(1.2));
    painter.drawImage(fitRect(thumbnail.size(), takeTop(area, kCropSize.height(), 2)), thumbnail);
    QFont smallFont = painter.font();
    smallFont.setPixelSize(11);
    painter.setFont(smallFont);
    for (const int lineIndex : {0, 1}) {
        painter.setPen(lineIndex == 0 ? theme.text : theme.muted);
        const QString line = crop.caption.section('\n', lineIndex, lineIndex);
        const QString text = painter.fontMetrics().elidedText(line, Qt::ElideMiddle, kCropSize.width());
        painter.drawText(takeTop(area, 14), Qt::AlignCenter, text);
    }
}

CropGrid::CropGrid(ImageLoader loader)
    : model_(new Model(this)), thumbnails_(new ThumbnailCache(std::move(loader), kCropSize, 1500, this)) {
    setAccessibleName(Ui::tr("Boxes"));
    setModel(model_);
    setItemPainter(*this, kCropSize + QSize(12, 42), std::bind_front(&CropGrid::paintItem, this));
    setFlow(LeftToRight);
    setWrapping(true);
    setResizeMode(Adjust);
    setUniformItemSizes(true);
    setSelectionMode(ExtendedSelection);
    setVerticalScrollMode(ScrollPerPixel);
    connect(thumbnails_, &ThumbnailCache::thumbnailLoaded, viewport(), qOverload<>(&QWidget::update));
}

void CropGrid::setCrops(std::vector<Crop> crops) {
    const int scrollPosition = verticalScrollBar()->value();
    model_->setCrops(std::move(crops));
    doItemsLayout();
    verticalScrollBar()->setValue(scrollPosition);
}

const Crop& CropGrid::getCrop(int row) const {
    return model_->getCrop(row);
}

} // namespace partscope
