#pragma once

// The dataset subdirectory for state that label formats cannot store. docs/labels.md specifies its layout.

#include "engine/io/labels/label_set.h"

#include <map>
#include <set>

#include <QByteArray>

namespace partscope {

inline constexpr const char* kMetadataDirectory = ".partscope";
/// Marks a directory inside a dataset as an exported copy of it.
inline constexpr const char* kExportMarkerName = "partscope-export";
/// The name of the file that the window creates for new COCO labels.
inline constexpr const char* kNewCocoFileName = "annotations.json";

struct DatasetSettings {
    std::string lastImageName;
    /// The format and directory of new label files; unset until the user selects them.
    std::optional<LabelFormat> format;
    std::filesystem::path labelDirectory;
    std::vector<std::string> classes;
    /// 0xRRGGBB, for the classes with a custom colour.
    std::map<std::string, std::uint32_t> colours;
    /// See Dataset::encoding.
    std::string encoding;
};

/// Throws Error if `root` no longer exists. A write would recreate it with labels but without images.
void requireDatasetRoot(const std::filesystem::path& root);

/// Returns the defaults if the settings file is missing or unreadable.
DatasetSettings readSettings(const std::filesystem::path& root);
void writeSettings(const std::filesystem::path& root, const DatasetSettings& settings);

/// Appends one line per record: its review status, pending and rejected proposals, and any unsaved boxes.
void appendToJournal(const std::filesystem::path& directory, const std::vector<AnnotationRecord>& records);
/// The journal line of `record` without `image`, `time` and `version`; used for change detection.
QByteArray serialiseJournalEntry(const AnnotationRecord& record);
/// A per-user directory for the journals of read-only datasets.
std::filesystem::path getRecoveryDirectory();

/// Applies the latest entry for each record, from the journals in its ancestor directories and the recovery directory.
void applyJournals(Dataset& dataset);

/// The stems and the file names of the images that the journal in `root` has entries for. The value is whether the edit
/// replaced labels in a read-only format.
std::map<std::string, bool> listEditedImageStems(const std::filesystem::path& root);

/// A hash of the image stem and of the labels and rounded boxes of `record`.
Fingerprint computeLabelFingerprint(const AnnotationRecord& record);
/// Marks the labels under `directory` that match `fingerprints` as unreviewed detector proposals.
void markAsProposals(const std::filesystem::path& directory, const std::vector<Fingerprint>& fingerprints);

} // namespace partscope
