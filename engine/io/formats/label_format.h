#pragma once

// Readers and writers of the label formats, on UTF-8 text. File discovery and pairing with images are in labels/.

#include "engine/data/detection_dataset.h"
#include "engine/data/label_source.h"
#include "engine/data/split.h"

#include <QByteArray>
#include <QJsonObject>
#include <QString>

#include <optional>
#include <set>

namespace partscope {

/// The annotations of one image in a label file.
struct LabelEntry {
    /// The image name in the file; empty if absent.
    std::string image;
    /// The declared image size; empty if absent.
    Size size;
    Annotations objects;
    /// The bounding boxes of polygons and other non-box shapes. Writers preserve those shapes unchanged.
    Annotations nonBoxShapes;
    /// The COCO image id, or empty.
    std::string id;
    /// Whether the coordinates are fractions of the image size.
    bool isNormalised = false;
    std::optional<Split> split;
    /// The name to try if no image is called `image`.
    std::string alternativeImage;
    /// For writing a new COCO file: the COCO document that this entry's and each object's sourceIndex refer to, or an
    /// empty object. Its masks, keypoints and other fields are copied.
    QJsonObject sourceDocument;
    int sourceIndex = -1;
};

struct LabelFile {
    std::vector<LabelEntry> entries;
    /// The class list of the file; empty if it has none.
    std::vector<std::string> classes;
    /// VOC coordinates are read unconverted; this is the dialect inferred from the file, or nullopt if it is ambiguous.
    std::optional<VocDialect> dialect;
    std::vector<std::string> warnings;
    ClassIds classIds;
    YoloDialect yoloDialect;
    /// Descriptions of content that is not labels, and was skipped.
    std::vector<std::string> ignoredContent;
    /// See Dataset::extraContent.
    std::set<std::string> extraContent;

    /// One non-zero hash of the boxes of each entry. Renaming a class that has an id does not change it.
    std::vector<Fingerprint> computeEntryHashes() const;
};

struct FormatTraits {
    /// The format's name on the command line.
    const char* key;
    const char* name;
    const char* extension;
    bool hasFilePerImage = false;
    /// Whether write() preserves the unsupported content of `originalBytes`.
    bool isEditable = false;
    bool supportsDifficult = false;
    bool supportsCrowds = false;
    bool supportsEmptyImages = false;
    bool hasIntegerCoordinates = false;
    /// Whether write() stores Annotation::polygon.
    bool supportsPolygons = false;
    /// Whether a file with this extension has this format; `prefix` is its start.
    bool (*matchesContent)(const QString& prefix, const QByteArray& bytes) = nullptr;
    /// Throws Error with the cause. YOLO boxes are returned in normalised coordinates, with class indices as labels.
    LabelFile (*read)(const QByteArray& bytes);
    /// `originalBytes` is the file that Annotation::sourceIndex refers to, or empty. Its other images are preserved.
    /// Null for a format that is only imported.
    QByteArray (*write)(const LabelFile& labels, const QByteArray& originalBytes);
};

const FormatTraits& getTraits(LabelFormat format);
std::vector<LabelFormat> listLabelFormats();
std::vector<LabelFormat> listWritableFormats();
/// FormatTraits::read(), with the context that YOLO rows need.
LabelFile parseLabels(LabelFormat format, const QByteArray& utf8, YoloDialect yoloDialect);
std::optional<LabelFormat> findFormatByKey(std::string_view key);

/// Whether any format uses `extension`, compared case-insensitively.
bool isLabelExtension(const std::string& extension);
/// Detects the format from `extension` and `bytes`. Returns nullopt if it is not a label file.
std::optional<LabelFormat> detectFormat(const std::string& extension, const QByteArray& bytes);

} // namespace partscope
