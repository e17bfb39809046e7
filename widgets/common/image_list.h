#pragma once

#include "engine/data/image_files.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QListView;
class QPushButton;
class QBoxLayout;

namespace partscope {

struct Theme;

struct ImageEntry {
    enum class Status { None, Correct, Incorrect };

    std::filesystem::path path;
    /// The second line of the row, such as the class name.
    QString subtitle;
    /// The 1-based index of the filter that matches this entry.
    int filterIndex = 0;
    /// An Incorrect entry also matches the last filter.
    Status status = Status::None;
};

/// Lists the images of a dataset. Thumbnails load in the background as their rows become visible.
class ImageList : public QWidget {
    Q_OBJECT

public:
    /// `filters` are appended after "All images".
    ImageList(ImageLoader loader, QStringList filters);

    /// Preserves the current image if `entries` contains it.
    void setEntries(std::vector<ImageEntry> entries);
    /// The entry remains visible until the filter is next applied, even if it no longer matches.
    void updateEntry(int index, ImageEntry entry);
    /// Shows only the entries whose index satisfies `predicate`, in addition to the selected filter.
    void setPredicate(std::function<bool(int)> predicate);
    /// Inserts `control` above the list.
    void addControl(QWidget* control);

    /// Makes the entry visible even if the filter excludes it.
    void selectImage(const std::filesystem::path& path);
    /// The entry index at `rowOffset` rows from the current row; -1 if out of range.
    int findNeighbour(int rowOffset) const;
    void moveSelection(int rowOffset);
    /// Selects the first of `paths`. If there are several, lists only those, with a button that restores the full list.
    void showSubset(const std::vector<std::filesystem::path>& paths);

Q_SIGNALS:
    /// Also emitted by selectImage(), and when the first image is selected automatically.
    void currentChanged(const std::filesystem::path& path, int index);
    /// The user clicked an image or selected a filter.
    void userInteracted();

private:
    class Model;

    void paintItem(QPainter& painter, const Theme& theme, QRect rect, int row, bool isSelected) const;
    void updateFilterCounts();
    void applyFilter();

    QStringList filters_;
    std::function<bool(int)> predicate_;
    std::filesystem::path currentPath_;
    bool isRecountPending_ = false;
    Model* model_;

    QComboBox* filterBox_;
    QListView* list_;
    QLabel* emptyLabel_;
    QPushButton* showAllButton_;
    QBoxLayout* layout_;
};

} // namespace partscope
