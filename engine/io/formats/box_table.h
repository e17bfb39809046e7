#pragma once

#include "engine/data/detection_dataset.h"
#include "engine/data/split.h"
#include "engine/io/csv.h"

#include <array>

namespace partscope {

/// A CSV table with one row per box: annotations, or detections if it has scores. Columns are matched by their aliases,
/// or by the types of their values if there is no header.
class BoxTable {
public:
    /// Throws Error if a required column is missing.
    explicit BoxTable(const QByteArray& utf8);

    /// Whether `prefix`, the start of a file, has the header or the first row of such a table.
    static bool matchesPrefix(const QString& prefix);

    int rowCount() const { return table_.rowCount(); }
    std::string getImageName(int rowIndex) const;
    /// Whether the row has no coordinates, which denotes an image without objects.
    bool isBlank(int rowIndex) const;
    /// The class is "object" if the table has no class column.
    Annotation getAnnotation(int rowIndex) const;
    /// Empty if the table has no image size columns.
    Size getImageSize(int rowIndex) const;
    std::optional<Split> getSplit(int rowIndex) const;
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    /// The meaning of the four coordinates.
    enum class BoxEncoding { Corners, CornerAndSize, CentreAndSize };

    void findCoordinateColumns();
    void skipUnitAndTotalRows();
    void rejectThousandsSeparators() const;
    void resolveAmbiguousEncoding();
    void resolveAmbiguousOrigin();
    std::array<double, 4> getCoordinates(int rowIndex) const;

    CsvTable table_;
    int imageColumn_;
    int labelColumn_;
    int scoreColumn_;
    int splitColumn_;
    /// fastai's `is_valid` flag, or -1.
    int validationColumn_;
    int crowdColumn_;
    int difficultColumn_;
    /// A column with all four coordinates, or -1.
    int listColumn_ = -1;
    std::array<int, 4> coordinateColumns_{-1, -1, -1, -1};
    std::array<int, 2> imageSizeColumns_{-1, -1};
    BoxEncoding encoding_ = BoxEncoding::Corners;
    std::vector<std::string> warnings_;
};

} // namespace partscope
