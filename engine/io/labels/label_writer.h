#pragma once

#include "engine/io/labels/class_list_writer.h"
#include "engine/io/labels/edited_label_file.h"

namespace partscope {

/// Writes edits back to the source label files. Edits that cannot be written yet are stored in the journal and restored
/// when the dataset is next opened. Not thread-safe.
class LabelWriter {
public:
    struct Report {
        /// Write errors.
        std::vector<std::string> errors;
        /// The files in which another program changed the labels of an edited image, and the names of those images.
        std::vector<std::filesystem::path> conflicts;
        std::vector<std::string> conflictingImages;
        /// No journal could be written either, so the edits exist only in memory.
        bool isMemoryOnly = false;
    };
    enum class Mode {
        /// Defers writing a multi-image file above 2 MiB; its edits are stored in the journal.
        DeferLargeFiles,
        WriteAllFiles,
        /// Also overwrites the labels of conflicting images, after copying their files to .partscope/replaced/.
        OverwriteConflicts,
        /// Discards the edits to conflicting images.
        DiscardConflicts,
    };

    explicit LabelWriter(const Dataset& dataset);

    /// Each of `editedRecords` must have an editable source. Pending edits from earlier calls are retried.
    Report saveRecords(const std::vector<AnnotationRecord>& editedRecords, Mode mode);
    /// Preserves the class index or id in YOLO and COCO. The caller saves the relabelled boxes with saveRecords().
    void renameClass(const std::string& oldName, const std::string& newName);

private:
    struct PendingFile {
        LabelSource source;
        std::map<std::string, AnnotationRecord> records;
    };

    /// Returns whether the records are in the dataset's journal, as opposed to the recovery journal or none.
    bool writeJournal(std::vector<AnnotationRecord> records, bool hasUnsavedEdits, Report& report);
    /// Writes the records that do not conflict, and returns the names of the others.
    std::vector<std::string> writeLabelFile(const PendingFile& pending, Mode mode);
    /// Returns whether nothing remains to be written.
    bool savePendingFile(PendingFile& pending, Mode mode, Report& report);
    /// The hash of the image's entry when this writer last read or wrote it.
    Fingerprint getBaseHash(const AnnotationRecord& record) const;

    std::filesystem::path root_;
    std::string encoding_;
    ClassListWriter classListWriter_;
    /// The COCO category ids, so that a new class gets the same id in every file.
    ClassIds categoryIds_;
    std::map<std::filesystem::path, LabelSource> cocoSources_;
    ClassRenames classRenames_;
    std::map<std::filesystem::path, EditedLabelFile> files_;
    std::map<std::filesystem::path, PendingFile> pendingFiles_;
    /// Keyed by image name.
    std::map<std::string, Fingerprint> writtenHashes_;
    std::map<std::string, QByteArray> lastJournalEntries_;
};

} // namespace partscope
