#include "widgets/common/image_list.h"

#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_painter.h"
#include "widgets/common/thumbnail_cache.h"

#include <QComboBox>
#include <QListView>
#include <QTimer>

#include <set>

namespace partscope {
namespace {

constexpr QSize kThumbnailSize(56, 42);

bool matchesFilter(const ImageEntry& entry, int filterIndex, int lastFilterIndex) {
    return filterIndex == 0 || filterIndex == entry.filterIndex ||
           (filterIndex == lastFilterIndex && entry.status == ImageEntry::Status::Incorrect);
}

} // namespace

class ImageList::Model : public QAbstractListModel {
public:
    Model(ImageLoader loader, QObject* parent)
        : QAbstractListModel(parent), thumbnails(new ThumbnailCache(std::move(loader), kThumbnailSize, 300, this)) {}

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : sizeOf(entryIndices); }
    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const ImageEntry& item = getEntry(index.row());
        if (role == Qt::ToolTipRole) {
            const QString error = thumbnails->getError(item.path);
            return toPlainToolTip((error.isEmpty() ? toQString(item.path.string()) : error) + '\n' + item.subtitle);
        }
        if (role == Qt::AccessibleDescriptionRole) {
            return getDisplayEntry(index.row()).subtitle;
        }
        return role == Qt::DisplayRole ? toQString(item.path.filename().string()) : QVariant();
    }

    const ImageEntry& getEntry(int row) const { return entries[entryIndices[row]]; }
    /// If the image failed to load, an error replaces the subtitle and the status.
    ImageEntry getDisplayEntry(int row) const {
        const ImageEntry& item = getEntry(row);
        return thumbnails->getError(item.path).isEmpty()
                   ? item
                   : ImageEntry{item.path, Ui::tr("cannot be read"), item.filterIndex, ImageEntry::Status::Incorrect};
    }
    QModelIndex findIndex(const std::filesystem::path& path) const {
        const auto hasPath = [&](int entryIndex) { return entries[entryIndex].path.native() == path.native(); };
        return index(static_cast<int>(std::ranges::find_if(entryIndices, hasPath) - entryIndices.begin()));
    }
    void resetModel(const std::function<void()>& modify) {
        beginResetModel();
        modify();
        endResetModel();
    }

    std::vector<ImageEntry> entries;
    /// The index into `entries` of each row.
    std::vector<int> entryIndices;
    ThumbnailCache* thumbnails;
};

void ImageList::paintItem(QPainter& painter, const Theme& theme, QRect rect, int row, bool isSelected) const {
    const ImageEntry entry = model_->getDisplayEntry(row);
    painter.setBrush(isSelected ? theme.highlight : theme.card);
    painter.drawRoundedRect(rect, 6, 6);
    QRectF area = rect.adjusted(4, 4, -4, -4);
    const QRectF thumbnailRect = takeLeft(area, kThumbnailSize.width(), 8);
    const QImage thumbnail = model_->thumbnails->getThumbnail(entry.path);
    painter.fillRect(thumbnailRect, theme.window);
    painter.drawImage(fitRect(thumbnail.size(), thumbnailRect), thumbnail);

    const auto drawElidedText = [&](QRectF textRect, const QString& text, QColor colour, Qt::TextElideMode mode) {
        painter.setPen(colour);
        painter.drawText(textRect, Qt::AlignVCenter | Qt::TextSingleLine,
                         painter.fontMetrics().elidedText(text, mode, static_cast<int>(textRect.width())));
    };
    QRectF titleRect = takeTop(area, area.height() / 2);
    const bool isIncorrect = entry.status == ImageEntry::Status::Incorrect;
    if (entry.status != ImageEntry::Status::None) {
        drawElidedText(takeRight(titleRect, 14, 2), isIncorrect ? "✗" : "✓", isIncorrect ? theme.error : theme.success,
                       Qt::ElideNone);
    }
    drawElidedText(titleRect, toQString(entry.path.filename()), theme.text, Qt::ElideMiddle);
    QFont smallFont = painter.font();
    smallFont.setPixelSize(11);
    painter.setFont(smallFont);
    drawElidedText(area, entry.subtitle, isIncorrect ? theme.error : theme.muted,
                   isIncorrect ? Qt::ElideLeft : Qt::ElideRight);
}

ImageList::ImageList(ImageLoader loader, QStringList filters)
    : filters_(QStringList{Ui::tr("All images")} + std::move(filters)), model_(new Model(std::move(loader), this)),
      filterBox_(new QComboBox), list_(new QListView), emptyLabel_(createParagraph({})),
      showAllButton_(createButton("show all", Ui::tr("← Back to all images"))),
      layout_(createColumn({filterBox_, showAllButton_, {list_, 1}, {emptyLabel_, 1}}, {.margins = {}})) {
    setLayout(layout_);
    nameWidget(filterBox_, "filter", Ui::tr("Image filter"));
    filterBox_->addItems(filters_);
    nameWidget(list_, "images", Ui::tr("Images"));
    list_->setModel(model_);
    setItemPainter(*list_, {120, kThumbnailSize.height() + 8}, std::bind_front(&ImageList::paintItem, this));
    list_->setUniformItemSizes(true);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    emptyLabel_->setAlignment(Qt::AlignCenter);
    showAllButton_->hide();

    connect(showAllButton_, &QPushButton::clicked, this, [this] { showSubset({}); });

    connect(model_->thumbnails, &ThumbnailCache::thumbnailLoaded, list_->viewport(), qOverload<>(&QWidget::update));
    connect(filterBox_, &QComboBox::currentIndexChanged, this, &ImageList::applyFilter);
    connect(filterBox_, &QComboBox::activated, this, &ImageList::userInteracted);
    connect(list_, &QListView::clicked, this, &ImageList::userInteracted);
    connect(list_->selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& index) {
        if (index.isValid() && model_->getEntry(index.row()).path != currentPath_) {
            currentPath_ = model_->getEntry(index.row()).path;
            Q_EMIT currentChanged(currentPath_, model_->entryIndices[index.row()]);
        }
    });
    applyFilter();
}

void ImageList::setEntries(std::vector<ImageEntry> entries) {
    model_->resetModel([&] {
        model_->entries = std::move(entries);
        model_->entryIndices = makeIndices(sizeOf(model_->entries));
    });
    updateFilterCounts();
    if (!model_->findIndex(currentPath_).isValid()) {
        currentPath_.clear();
        filterBox_->setCurrentIndex(0);
    }
    applyFilter();
}

void ImageList::updateEntry(int index, ImageEntry entry) {
    const bool hasNewFilter = entry.filterIndex != model_->entries[index].filterIndex;
    currentPath_ = currentPath_ == model_->entries[index].path ? entry.path : currentPath_;
    model_->entries[index] = std::move(entry);
    // Coalesces the recounts of consecutive updates into one.
    if (hasNewFilter && !std::exchange(isRecountPending_, true)) {
        QTimer::singleShot(0, this, &ImageList::updateFilterCounts);
    }
    list_->viewport()->update();
}

void ImageList::setPredicate(std::function<bool(int)> predicate) {
    predicate_ = std::move(predicate);
    applyFilter();
}

void ImageList::addControl(QWidget* control) {
    layout_->insertWidget(layout_->indexOf(list_), control);
}

void ImageList::selectImage(const std::filesystem::path& path) {
    if (!model_->findIndex(path).isValid()) {
        const auto entry = std::ranges::find(model_->entries, path, &ImageEntry::path);
        if (const auto index = static_cast<int>(entry - model_->entries.begin()); entry != model_->entries.end()) {
            model_->resetModel(
                [&] { model_->entryIndices.insert(std::ranges::lower_bound(model_->entryIndices, index), index); });
            list_->show();
            emptyLabel_->hide();
        }
    }
    list_->setCurrentIndex(model_->findIndex(path));
}

int ImageList::findNeighbour(int rowOffset) const {
    const QModelIndex index = model_->index(list_->currentIndex().row() + rowOffset);
    return index.isValid() ? model_->entryIndices[index.row()] : -1;
}

void ImageList::moveSelection(int rowOffset) {
    if (const int entryIndex = findNeighbour(rowOffset); entryIndex >= 0) {
        selectImage(model_->entries[entryIndex].path);
    }
}

void ImageList::showSubset(const std::vector<std::filesystem::path>& paths) {
    const bool isSubset = paths.size() > 1;
    if (isSubset || !showAllButton_->isHidden()) {
        filterBox_->setCurrentIndex(0);
        filterBox_->setVisible(!isSubset);
        showAllButton_->setVisible(isSubset);
        setPredicate([this, isSubset, pathSet = std::set(paths.begin(), paths.end())](int entryIndex) {
            return !isSubset || pathSet.contains(model_->entries[entryIndex].path);
        });
    }
    if (!paths.empty()) {
        selectImage(paths.front());
    }
}

void ImageList::updateFilterCounts() {
    isRecountPending_ = false;
    for (int filterIndex = 0; filterIndex < filters_.size(); ++filterIndex) {
        const auto count = std::ranges::count_if(model_->entries, [&](const ImageEntry& entry) {
            return matchesFilter(entry, filterIndex, sizeOf(filters_) - 1);
        });
        filterBox_->setItemText(filterIndex, QString("%1 (%2)").arg(filters_[filterIndex]).arg(count));
    }
}

void ImageList::applyFilter() {
    model_->resetModel([&] {
        model_->entryIndices = filterToVector(makeIndices(sizeOf(model_->entries)), [&](int entryIndex) {
            return matchesFilter(model_->entries[entryIndex], filterBox_->currentIndex(), sizeOf(filters_) - 1) &&
                   (!predicate_ || predicate_(entryIndex));
        });
    });
    list_->setVisible(!model_->entryIndices.empty());
    emptyLabel_->setVisible(model_->entryIndices.empty());
    emptyLabel_->setText(model_->entries.empty() ? Ui::tr("No images yet. Open a directory, or drop one here.")
                                                 : Ui::tr("No images match this filter."));
    const QModelIndex currentIndex = model_->findIndex(currentPath_);
    list_->setCurrentIndex(currentIndex.isValid() ? currentIndex : model_->index(0));
}

} // namespace partscope
