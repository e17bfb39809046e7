#include "engine/io/formats/box_table.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/text_file.h"

#include <QRegularExpression>

#include <format>

namespace partscope {
namespace {

enum Column { ImageName, Left, Top, CentreX, CentreY, CoordinateList };

const CsvTable::ColumnAliases& getAliases(Column column) {
    static const std::vector<CsvTable::ColumnAliases> aliases{{"filename", "image", "imagename", "file", "imagepath",
                                                               "filepath", "imagefile", "imagefilename", "imgname",
                                                               "imgpath", "img", "path", "imageid", "frame"},
                                                              {"xmin", "x0", "xtl", "left", "x1", "bboxx", "x"},
                                                              {"ymin", "y0", "ytl", "top", "y1", "bboxy", "y"},
                                                              {"xcenter", "xcentre", "centerx", "centrex", "cx", "xc"},
                                                              {"ycenter", "ycentre", "centery", "centrey", "cy", "yc"},
                                                              {"bbox", "box", "boundingbox"}};
    return aliases[column];
}

std::vector<CsvTable::ColumnAliases> listRequiredColumns() {
    const auto join = [](Column corner, Column centre) {
        return std::array{getAliases(corner), getAliases(centre), getAliases(CoordinateList)} | std::views::join |
               std::ranges::to<std::vector>();
    };
    return {getAliases(ImageName), join(Left, CentreX), join(Top, CentreY)};
}

std::vector<std::string> inferBoxHeader(const std::vector<std::string>& firstRow) {
    // I is an image file name, N a number, T other text, and E an empty field. The first three are keras-retinanet's.
    static const std::map<std::string, QString> kHeaders{{"INNNNT", "image xmin ymin xmax ymax class"},
                                                         {"INNNNN", "image xmin ymin xmax ymax class"},
                                                         {"IEEEEE", "image xmin ymin xmax ymax class"},
                                                         {"INNNN", "image xmin ymin xmax ymax"},
                                                         {"ITNNNN", "image class xmin ymin xmax ymax"},
                                                         {"ITNNNNN", "image class score xmin ymin xmax ymax"},
                                                         {"INNTNNNN", "image width height class xmin ymin xmax ymax"},
                                                         {"INNNNTNN", "image xmin ymin xmax ymax class width height"},
                                                         {"TNNNNINN", "class xmin ymin w h image width height"}};
    std::string types;
    for (const std::string& field : firstRow) {
        const char textType = isImageFile(trimWhitespace(field)) ? 'I' : 'T';
        const char otherType = parseNumber(field) ? 'N' : textType;
        types += field.empty() ? 'E' : otherType;
    }
    // Spreadsheets may add trailing separators.
    const auto it = kHeaders.find(types == "IEEEEE" ? types : types.substr(0, types.find_last_not_of('E') + 1));
    return it == kHeaders.end()
               ? std::vector<std::string>()
               : mapToVector(it->second.split(' '), [](const QString& name) { return name.toStdString(); });
}

} // namespace

BoxTable::BoxTable(const QByteArray& utf8)
    : table_(utf8, listRequiredColumns(), inferBoxHeader), imageColumn_(table_.findColumn(getAliases(ImageName))),
      labelColumn_(table_.findColumn({"class", "label", "classname", "labelname", "category", "categoryname", "name",
                                      "labels", "classes", "classlabel", "objectclass", "object", "species", "type",
                                      "tag", "target", "classid", "categoryid", "labelid"})),
      scoreColumn_(table_.findColumn({"score", "confidence", "conf"})),
      splitColumn_(table_.findColumn({"split", "set", "subset"})), validationColumn_(table_.findColumn({"isvalid"})),
      crowdColumn_(table_.findColumn({"iscrowd", "isgroupof"})), difficultColumn_(table_.findColumn({"difficult"})) {
    findCoordinateColumns();
    skipUnitAndTotalRows();
    rejectThousandsSeparators();
    warnings_ = table_.warnings();
    if (labelColumn_ < 0) {
        warnings_.emplace_back(R"(no column is named "class" or "label", so every box has the class "object")");
    }
    resolveAmbiguousEncoding();
    resolveAmbiguousOrigin();
}

bool BoxTable::matchesPrefix(const QString& prefix) {
    static const QRegularExpression headerPattern(
        R"(x[_ -]?(min|cent(er|re))|bbox|\b(x[01]|xtl|left|cx|center_?x)\b|\bx\b.*\by\b.*\bw(idth)?\b)",
        QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression separators("[,;\t|]");
    const auto isBoxRow = [](const QString& line) {
        const auto fields = mapToVector(line.trimmed().split(separators),
                                        [](QString field) { return field.remove('"').toStdString(); });
        return !inferBoxHeader(fields).empty();
    };
    // Only the first rows can be a header; a word in a later row is data.
    const QStringList lines = splitLines(prefix.toUtf8());
    const auto isHeaderRow = [](const QString& line) {
        return line.contains(headerPattern) && line.count(separators) >= 1;
    };
    return std::ranges::any_of(lines | std::views::take(20), isHeaderRow) || std::ranges::any_of(lines, isBoxRow);
}

void BoxTable::findCoordinateColumns() {
    using ColumnPair = std::array<int, 2>;
    const auto findPair = [&](const CsvTable::ColumnAliases& first, const CsvTable::ColumnAliases& second) {
        return ColumnPair{table_.findColumn(first), table_.findColumn(second)};
    };
    const auto isComplete = [](ColumnPair columns) { return std::min(columns[0], columns[1]) >= 0; };
    const ColumnPair corner = findPair(getAliases(Left), getAliases(Top));
    const ColumnPair centre = findPair(getAliases(CentreX), getAliases(CentreY));
    const ColumnPair maxCorner = findPair({"xmax", "xbr", "right", "x2", "x1"}, {"ymax", "ybr", "bottom", "y2", "y1"});
    const ColumnPair boxSize =
        findPair({"bboxwidth", "boxwidth", "bboxw", "w"}, {"bboxheight", "boxheight", "bboxh", "h"});
    const ColumnPair imageSize =
        findPair({"imagewidth", "imgwidth", "imagew", "imgw"}, {"imageheight", "imgheight", "imageh", "imgh"});
    // "width" and "height" are the box's only if no other columns give its extent.
    ColumnPair plainSize = findPair({"width"}, {"height"});
    const bool hasMaxX = maxCorner[0] >= 0 && maxCorner[0] != corner[0];
    const bool hasMaxY = maxCorner[1] >= 0 && maxCorner[1] != corner[1];
    if (isComplete(corner) && hasMaxX && hasMaxY) {
        coordinateColumns_ = {corner[0], corner[1], maxCorner[0], maxCorner[1]};
    } else if (!isComplete(corner) && !isComplete(centre)) {
        listColumn_ = table_.findColumn(getAliases(CoordinateList));
        encoding_ = BoxEncoding::CornerAndSize;
    } else if (isComplete(boxSize) || (isComplete(plainSize) && !hasMaxX && !hasMaxY)) {
        const ColumnPair position = isComplete(corner) ? corner : centre;
        const ColumnPair size = isComplete(boxSize) ? boxSize : std::exchange(plainSize, {-1, -1});
        coordinateColumns_ = {position[0], position[1], size[0], size[1]};
        encoding_ = isComplete(corner) ? BoxEncoding::CornerAndSize : BoxEncoding::CentreAndSize;
    }
    if (listColumn_ < 0 && coordinateColumns_[0] < 0) {
        throw Error("the header has no column for " + std::string(hasMaxX ? "ymax" : "xmax"));
    }
    imageSizeColumns_ = isComplete(imageSize) ? imageSize : plainSize;
}

void BoxTable::skipUnitAndTotalRows() {
    static const QRegularExpression unitPattern(R"(^\D+$)");
    static const QRegularExpression totalPattern(R"(^(grand )?(totals?|sum):?$)",
                                                 QRegularExpression::CaseInsensitiveOption);
    const auto matchesPattern = [this](int rowIndex, int columnIndex, const QRegularExpression& pattern) {
        return QString::fromStdString(std::string(table_.getText(rowIndex, columnIndex))).contains(pattern);
    };
    if (rowCount() > 0 && matchesPattern(0, coordinateColumns_[0], unitPattern) &&
        !isImageFile(table_.getText(0, imageColumn_))) {
        table_.skipRow(0, "it contains units; coordinates are read as pixels");
    }
    // "total" is a valid image or class name, so a row is a totals row only if one of those two fields is empty.
    if (const int lastRow = rowCount() - 1;
        lastRow >= 0 &&
        (matchesPattern(lastRow, imageColumn_, totalPattern) || matchesPattern(lastRow, labelColumn_, totalPattern) ||
         matchesPattern(lastRow, 0, totalPattern)) &&
        (table_.getText(lastRow, imageColumn_).empty() || table_.getText(lastRow, labelColumn_).empty())) {
        table_.skipRow(lastRow, "it contains totals");
    }
}

/// "1,600" is parsed as 1.6 only if another coordinate shows that the comma is the decimal separator. The same applies
/// to "1.600", except in a comma-delimited table, whose locale has a decimal point.
void BoxTable::rejectThousandsSeparators() const {
    for (const char separator : std::string_view(table_.delimiter() == ',' ? "," : ",.")) {
        std::string ambiguousField;
        bool isDecimalSeparator = false;
        for (int rowIndex = 0; rowIndex < rowCount() && !isDecimalSeparator; ++rowIndex) {
            for (const int columnIndex : coordinateColumns_) {
                const std::string_view text = table_.getText(rowIndex, columnIndex);
                if (text.size() != 5 || text[1] != separator || text[0] == '0') {
                    isDecimalSeparator = isDecimalSeparator || text.contains(separator);
                } else if (ambiguousField.empty()) {
                    ambiguousField = std::format(R"({}: "{}")", table_.formatLocation(rowIndex), text);
                }
            }
        }
        if (!isDecimalSeparator && !ambiguousField.empty()) {
            throw Error(ambiguousField + " has an ambiguous decimal or thousands separator; "
                                         "save the table without thousands separators");
        }
    }
}

/// Neither a "bbox" column nor a table without a header states whether the last two coordinates are a size or a corner.
void BoxTable::resolveAmbiguousEncoding() {
    constexpr int kMinEvidenceCount = 5;
    if (listColumn_ < 0 && (!table_.isHeaderInferred() || encoding_ != BoxEncoding::Corners)) {
        return;
    }
    int boxCount = 0;
    bool canBeSize = true;
    for (const int rowIndex : filterIndices(rowCount(), [&](int r) { return !isBlank(r); })) {
        const auto [a, b, c, d] = getCoordinates(rowIndex);
        if (c < a || d < b) {
            if (listColumn_ < 0) {
                throw Error(table_.formatLocation(rowIndex) +
                            " is not xmin, ymin, xmax, ymax; add a header that names the columns");
            }
            return;
        }
        const Size size = getImageSize(rowIndex);
        canBeSize = canBeSize && (size.isEmpty() || (a + c <= size.width + 1 && b + d <= size.height + 1));
        ++boxCount;
    }
    if (listColumn_ >= 0 && boxCount > 0) {
        encoding_ = !canBeSize || boxCount >= kMinEvidenceCount ? BoxEncoding::Corners : encoding_;
        warnings_.push_back(
            std::format("the box column is read as {}; if that is wrong, use four named columns",
                        encoding_ == BoxEncoding::Corners ? "xmin, ymin, xmax, ymax" : "x, y, width, height"));
    }
}

/// Normalised "x" and "y" columns hold a corner (Label Studio) or a centre (YOLO). Selects the interpretation under
/// which fewer boxes extend past the image.
void BoxTable::resolveAmbiguousOrigin() {
    constexpr double kTolerance = 0.01;
    if (encoding_ != BoxEncoding::CornerAndSize || listColumn_ >= 0 ||
        coordinateColumns_[0] != table_.findColumn({"x"})) {
        return;
    }
    const std::vector<int> rowIndices = filterIndices(rowCount(), [&](int r) { return !isBlank(r); });
    const auto isOutsideImage = [](const Box& box) {
        return std::min(box.x0, box.y0) < -kTolerance || std::max(box.x1, box.y1) > 1 + kTolerance;
    };
    int cornerViolationCount = 0;
    int centreViolationCount = 0;
    for (const int rowIndex : rowIndices) {
        const auto [x, y, width, height] = getCoordinates(rowIndex);
        if (std::max({x, y, width, height}) > 1 + kTolerance) {
            return;
        }
        cornerViolationCount += isOutsideImage({x, y, x + width, y + height}) ? 1 : 0;
        centreViolationCount += isOutsideImage(Box::fromCentre(x, y, width, height)) ? 1 : 0;
    }
    if (centreViolationCount < cornerViolationCount) {
        encoding_ = BoxEncoding::CentreAndSize;
    }
    if (!rowIndices.empty()) {
        warnings_.push_back(std::format(
            R"("x" and "y" are read as the {} of the box; to specify it, name them xmin, ymin or x_center, y_center)",
            encoding_ == BoxEncoding::CentreAndSize ? "centre" : "top-left corner"));
    }
}

std::string BoxTable::getImageName(int rowIndex) const {
    if (table_.getText(rowIndex, imageColumn_).empty()) {
        throw Error(table_.formatLocation(rowIndex) + " has no image name");
    }
    return std::string(table_.getText(rowIndex, imageColumn_));
}

bool BoxTable::isBlank(int rowIndex) const {
    const auto isEmpty = [&](int columnIndex) {
        return table_.getText(rowIndex, columnIndex).find_first_not_of("[] ") == std::string_view::npos;
    };
    return std::ranges::all_of(coordinateColumns_, isEmpty) && isEmpty(listColumn_);
}

std::array<double, 4> BoxTable::getCoordinates(int rowIndex) const {
    static const QRegularExpression separators(R"([\s,;\[\]()]+)");
    std::array<double, 4> values{};
    if (listColumn_ < 0) {
        std::ranges::transform(coordinateColumns_, values.begin(),
                               [&](int column) { return table_.getNumber(rowIndex, column); });
        return values;
    }
    const QStringList fields = QString::fromStdString(std::string(table_.getText(rowIndex, listColumn_)))
                                   .split(separators, Qt::SkipEmptyParts);
    if (fields.size() != 4) {
        throw Error(std::format("{}: the box has {}, expected 4", table_.formatLocation(rowIndex),
                                formatCount(fields.size(), "value")));
    }
    std::ranges::transform(fields, values.begin(), [&](const QString& field) {
        return requireNumber(field.toStdString(), table_.formatLocation(rowIndex) + ": a coordinate");
    });
    return values;
}

Annotation BoxTable::getAnnotation(int rowIndex) const {
    const std::string_view label = labelColumn_ < 0 ? "object" : trimWhitespace(table_.getText(rowIndex, labelColumn_));
    if (label.empty()) {
        throw Error(table_.formatLocation(rowIndex) + " has no class");
    }
    const auto [a, b, c, d] = getCoordinates(rowIndex);
    const Box box = encoding_ == BoxEncoding::CentreAndSize ? Box::fromCentre(a, b, c, d) : Box{a, b, a + c, b + d};
    const bool hasScore = !table_.getText(rowIndex, scoreColumn_).empty();
    return {.label = std::string(label),
            .box = encoding_ == BoxEncoding::Corners ? Box::fromCorners(a, b, c, d)
                                                     : Box::fromCorners(box.x0, box.y0, box.x1, box.y1),
            .isDifficult = parseFlag(table_.getText(rowIndex, difficultColumn_)),
            // Open Images writes -1 for unknown.
            .isCrowd = parseNumber(table_.getText(rowIndex, crowdColumn_)).value_or(0) > 0,
            .score = hasScore ? std::optional<float>(table_.getNumber(rowIndex, scoreColumn_)) : std::nullopt};
}

std::optional<Split> BoxTable::getSplit(int rowIndex) const {
    if (const std::string_view flag = table_.getText(rowIndex, validationColumn_); splitColumn_ < 0 && !flag.empty()) {
        return parseFlag(flag) ? Split::Validation : Split::Train;
    }
    return parseSplitName(table_.getText(rowIndex, splitColumn_));
}

Size BoxTable::getImageSize(int rowIndex) const {
    const auto getDimension = [&](int axis) {
        return parseNumber(table_.getText(rowIndex, imageSizeColumns_[axis])).value_or(0);
    };
    return toImageSize(getDimension(0), getDimension(1));
}

} // namespace partscope
