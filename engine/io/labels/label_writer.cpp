#include "engine/io/labels/label_writer.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/io/files.h"
#include "engine/io/labels/journal.h"

#include <QDateTime>

#include <functional>

namespace partscope {

namespace fs = std::filesystem;
namespace {

constexpr std::uintmax_t kMaxImmediateWriteBytes = 2 << 20;

LabelSource getSource(const AnnotationRecord& record) {
    return record.source.value_or(LabelSource());
}

bool isLargeFile(const LabelSource& source) {
    std::error_code errorCode;
    return !getTraits(source.format).hasFilePerImage &&
           fs::file_size(source.file, errorCode) > kMaxImmediateWriteBytes && !errorCode;
}

} // namespace

LabelWriter::LabelWriter(const Dataset& dataset)
    : root_(dataset.root), encoding_(dataset.encoding), classListWriter_(dataset) {
    categoryIds_ = dataset.classIds.convert({}, ClassIds::Scheme::Coco);
    for (const AnnotationRecord& record : dataset.records) {
        if (record.source && record.source->format == LabelFormat::Coco) {
            cocoSources_.try_emplace(record.source->file, *record.source);
        }
    }
}

LabelWriter::Report LabelWriter::saveRecords(const std::vector<AnnotationRecord>& editedRecords, Mode mode) {
    Report report;
    // Write the journal first: a label file without a journal entry would be read as fully reviewed.
    for (const AnnotationRecord& record : editedRecords) {
        const LabelSource source = getSource(record);
        pendingFiles_.try_emplace(source.file, source).first->second.records[record.name] = record;
        writeJournal({record}, !getTraits(source.format).hasFilePerImage, report);
    }
    for (auto it = pendingFiles_.begin(); it != pendingFiles_.end();) {
        it = savePendingFile(it->second, mode, report) ? pendingFiles_.erase(it) : std::next(it);
    }
    return report;
}

bool LabelWriter::savePendingFile(PendingFile& pending, Mode mode, Report& report) {
    std::vector unsavedNames(std::from_range, pending.records | std::views::keys);
    bool isWritten = false;
    if (mode != Mode::DeferLargeFiles || !isLargeFile(pending.source)) {
        const auto conflicts = tryInvoke([&] { return writeLabelFile(pending, mode); });
        isWritten = conflicts.has_value();
        if (!isWritten) {
            report.errors.push_back(conflicts.error());
        } else if (unsavedNames = mode == Mode::DiscardConflicts ? std::vector<std::string>() : *conflicts;
                   !unsavedNames.empty()) {
            report.conflicts.push_back(pending.source.file);
            report.conflictingImages.append_range(unsavedNames);
        }
    }
    const auto isUnsaved = [&](const AnnotationRecord& record) {
        return std::ranges::binary_search(unsavedNames, record.name);
    };
    const auto records = pending.records | std::views::values;
    writeJournal(filterToVector(records, isUnsaved), true, report);
    if (writeJournal(filterToVector(records, std::not_fn(isUnsaved)), false, report)) {
        std::erase_if(pending.records, [&](const auto& entry) { return !isUnsaved(entry.second); });
    }
    return isWritten && pending.records.empty();
}

void LabelWriter::renameClass(const std::string& oldName, const std::string& newName) {
    classRenames_.emplace_back(oldName, newName);
    if (auto node = categoryIds_.byName.extract(oldName)) {
        categoryIds_.byName.try_emplace(newName, node.mapped());
    }
    // Files without a box of the class declare it too.
    for (const auto& [file, source] : cocoSources_) {
        pendingFiles_.try_emplace(file, source);
    }
    classListWriter_.renameClass(oldName, newName);
}

Fingerprint LabelWriter::getBaseHash(const AnnotationRecord& record) const {
    const auto it = writtenHashes_.find(record.name);
    return it == writtenHashes_.end() ? getSource(record).entryHash : it->second;
}

bool LabelWriter::writeJournal(std::vector<AnnotationRecord> records, bool hasUnsavedEdits, Report& report) {
    std::erase_if(records, [&](AnnotationRecord& record) {
        record.hasUnsavedEdits = hasUnsavedEdits;
        record.source = getSource(record);
        record.source->entryHash = getBaseHash(record);
        return lastJournalEntries_[record.name] == serialiseJournalEntry(record);
    });
    const auto tryWriteJournal = [&](const fs::path& directory) {
        return tryInvoke([&] { appendToJournal(directory, records); });
    };
    if (const auto result = records.empty() ? Result<void>() : tryWriteJournal(root_); !result) {
        report.errors.push_back(result.error());
        report.isMemoryOnly = !tryWriteJournal(getRecoveryDirectory()) || report.isMemoryOnly;
        return false;
    }
    for (const AnnotationRecord& record : records) {
        lastJournalEntries_[record.name] = serialiseJournalEntry(record);
    }
    return true;
}

std::vector<std::string> LabelWriter::writeLabelFile(const PendingFile& pending, Mode mode) {
    requireDatasetRoot(root_);
    const LabelSource& source = pending.source;
    EditedLabelFile& file = files_.try_emplace(source.file, source, encoding_).first->second;
    file.synchronise();
    const auto hasConflict = [&](const AnnotationRecord& record) {
        const Fingerprint hash = file.getEntryHash(getSource(record));
        return hash != Fingerprint() && hash != getBaseHash(record);
    };
    std::vector<std::string> conflicts =
        mapToVector(filterToVector(pending.records | std::views::values, hasConflict), &AnnotationRecord::name);
    if (mode == Mode::OverwriteConflicts && !std::exchange(conflicts, {}).empty()) {
        const std::string time = QDateTime::currentDateTime().toString("yyyy-MM-dd HH.mm.ss.zzz ").toStdString();
        writeFile(root_ / kMetadataDirectory / "replaced" / (time + source.file.filename().string()),
                  readFile(source.file));
    }
    if (!conflicts.empty() && getTraits(source.format).hasFilePerImage) {
        return conflicts;
    }
    file.renameCategories(classRenames_);
    LabelFile classes;
    const auto records = filterToVector(pending.records | std::views::values, [&](const AnnotationRecord& record) {
        return !std::ranges::binary_search(conflicts, record.name);
    });
    for (const AnnotationRecord& record : records) {
        file.setRecord(record);
        if (source.format == LabelFormat::Yolo) {
            classes.classes = classListWriter_.extendList(source.classListPath, record.objects);
        } else if (source.format == LabelFormat::Coco) {
            categoryIds_ =
                categoryIds_.convert(mapToVector(record.objects, &Annotation::label), ClassIds::Scheme::Coco);
        }
    }
    classes.classIds = categoryIds_;
    file.save(std::move(classes));
    for (const AnnotationRecord& record : records) {
        writtenHashes_[record.name] = file.getEntryHash(getSource(record));
    }
    return conflicts;
}

} // namespace partscope
