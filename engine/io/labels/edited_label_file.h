#pragma once

#include "engine/data/dataset.h"
#include "engine/io/formats/label_format.h"

namespace partscope {

/// Pairs of (old name, new name), in order.
using ClassRenames = std::vector<std::pair<std::string, std::string>>;

/// One label file and the edits that have been applied to it. Annotation::sourceIndex refers to the content before the
/// first edit, so undoing a deletion restores all fields.
class EditedLabelFile {
public:
    EditedLabelFile(LabelSource source, std::string encoding)
        : source_(std::move(source)), encoding_(std::move(encoding)) {}

    /// Reads the file if it has changed on disk, which makes its content the base of later edits.
    void synchronise();
    /// The hash of the image's entry on disk; 0 if there is none.
    Fingerprint getEntryHash(const LabelSource& source) const;
    /// Applies those of `renames` that the file does not have yet.
    void renameCategories(const ClassRenames& renames);
    void setRecord(const AnnotationRecord& record) { records_[record.name] = record; }
    /// Writes the file, unless it is unchanged. `classes` holds the YOLO class list and the COCO ids of new classes.
    void save(LabelFile classes);

private:
    std::string getEntryKey(const std::string& imageName) const {
        return getTraits(source_.format).hasFilePerImage ? "" : imageName;
    }
    void updateEntryHashes(const LabelFile& labels);
    QByteArray serialise(LabelFile labels) const;

    LabelSource source_;
    std::string encoding_;
    QByteArray originalText_;
    LabelFile originalLabels_;
    bool hasOriginal_ = false;
    /// Whether `originalText_` differs from the content that the records were read from, which invalidates their source
    /// indices.
    bool isRebased_ = false;
    /// The numbers of renames that `originalText_` and the file on disk include.
    int appliedRenameCount_ = 0;
    int savedRenameCount_ = 0;
    /// The signature and content at the last read or write; unset before the first.
    std::optional<Fingerprint> signature_;
    QByteArray currentText_;
    std::map<std::string, Fingerprint> entryHashes_;
    std::map<std::string, AnnotationRecord> records_;
};

} // namespace partscope
