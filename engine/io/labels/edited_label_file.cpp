#include "engine/io/labels/edited_label_file.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/coco.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/labels/label_coordinates.h"
#include "engine/io/text_file.h"

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// Compares only the fields that `format` can store.
bool hasSameLabels(const Annotations& a, const Annotations& b, LabelFormat format) {
    return std::ranges::equal(a, b, [&](const Annotation& first, const Annotation& second) {
        return first.label == second.label && isSameBox(first.box, second.box) &&
               (first.isDifficult == second.isDifficult || !getTraits(format).supportsDifficult) &&
               first.isCrowd == second.isCrowd && first.score == second.score;
    });
}

} // namespace

void EditedLabelFile::synchronise() {
    const Fingerprint signature = computeFileSignature(source_.file);
    // A deleted file is recreated from the last known content.
    if (!fs::exists(source_.file) || signature == signature_) {
        return;
    }
    const QByteArray bytes = readFile(source_.file);
    const auto text = tryInvoke([&] { return decodeText(bytes, encoding_); });
    if (signature_ && text == currentText_) {
        signature_ = signature;
        return;
    }
    const auto labels = text.and_then([&](const QByteArray& utf8) {
        return tryInvoke([&] { return parseLabels(source_.format, utf8, source_.yoloDialect); });
    });
    if (!labels && !getTraits(source_.format).hasFilePerImage) {
        throw Error(source_.file.string() + ": " + labels.error());
    }
    isRebased_ = signature_.has_value() || signature != source_.signature;
    signature_ = signature;
    hasOriginal_ = true;
    currentText_ = text.value_or(bytes);
    originalText_ = labels ? currentText_ : QByteArray();
    originalLabels_ = labels.value_or(LabelFile());
    appliedRenameCount_ = savedRenameCount_;
    records_.clear();
    updateEntryHashes(originalLabels_);
    if (!labels) {
        // Unreadable content conflicts with every edit.
        entryHashes_[""] = signature;
    }
}

void EditedLabelFile::updateEntryHashes(const LabelFile& labels) {
    entryHashes_.clear();
    const std::vector<Fingerprint> hashes = labels.computeEntryHashes();
    for (const auto& [entry, hash] : std::views::zip(labels.entries, hashes)) {
        entryHashes_.try_emplace(getEntryKey(entry.image), hash);
    }
}

Fingerprint EditedLabelFile::getEntryHash(const LabelSource& source) const {
    const auto it = entryHashes_.find(getEntryKey(source.imageName));
    return it == entryHashes_.end() ? Fingerprint() : it->second;
}

void EditedLabelFile::renameCategories(const ClassRenames& renames) {
    for (; source_.format == LabelFormat::Coco && appliedRenameCount_ < sizeOf(renames); ++appliedRenameCount_) {
        const auto& [oldName, newName] = renames[appliedRenameCount_];
        if (std::ranges::contains(originalLabels_.classes, oldName)) {
            originalText_ = renameCocoCategory(originalText_, oldName, newName);
            originalLabels_ = getTraits(source_.format).read(originalText_);
        }
        for (AnnotationRecord& record : records_ | std::views::values) {
            std::ranges::replace(record.objects | std::views::transform(&Annotation::label), oldName, newName);
        }
    }
}

QByteArray EditedLabelFile::serialise(LabelFile labels) const {
    const FormatTraits& traits = getTraits(source_.format);
    std::map<std::string, const LabelEntry*> originalEntries;
    for (const LabelEntry& entry : originalLabels_.entries) {
        originalEntries.try_emplace(getEntryKey(entry.image), &entry);
    }
    for (AnnotationRecord record : records_ | std::views::values) {
        const LabelSource source = record.source.value_or(source_);
        record.size = record.size.isEmpty() ? readImageHeader(record.path).uprightSize() : record.size;
        const auto originalEntry = originalEntries.find(getEntryKey(source.imageName));
        const bool isNew = originalEntry == originalEntries.end();
        AnnotationRecord originalRecord{.size = record.size};
        if (!isNew) {
            applyLabelEntry(originalRecord, *originalEntry->second, source, labels.classes);
        }
        if (isRebased_ || isNew) {
            matchSourceIndices(record.objects, originalRecord.objects);
        }
        const bool needsNewEntry = isNew && (record.reviewStatus == ReviewStatus::Reviewed || traits.hasFilePerImage);
        if (needsNewEntry || !hasSameLabels(originalRecord.objects, record.objects, source_.format)) {
            labels.entries.push_back(toFileEntry(record, source));
        }
    }
    labels.dialect = source_.dialect;
    labels.yoloDialect = source_.yoloDialect;
    return labels.entries.empty() ? originalText_ : traits.write(labels, originalText_);
}

void EditedLabelFile::save(LabelFile classes) {
    const QByteArray text = serialise(std::move(classes));
    const auto needsFile = [](const AnnotationRecord& record) {
        return record.reviewStatus == ReviewStatus::Reviewed || !record.objects.empty();
    };
    const bool shouldExist = hasOriginal_ || std::ranges::any_of(records_ | std::views::values, needsFile);
    if (!shouldExist) {
        std::error_code errorCode;
        fs::remove(source_.file, errorCode);
        entryHashes_.clear();
    } else if (text != currentText_ || !fs::exists(source_.file)) {
        // The serialiser omits the declaration, without which XML must be UTF-8.
        const bool needsDeclaration =
            !encoding_.empty() && source_.format == LabelFormat::Voc && !text.startsWith("<?xml");
        const QByteArray declaration =
            needsDeclaration ? R"(<?xml version="1.0" encoding=")" + QByteArray::fromStdString(encoding_) + "\"?>\n"
                             : "";
        const auto bytes = tryInvoke([&] { return encodeText(declaration + text, encoding_); });
        if (!bytes) {
            throw Error(source_.file.string() + ": cannot be written: " + bytes.error());
        }
        writeFile(source_.file, *bytes);
        updateEntryHashes(parseLabels(source_.format, text, source_.yoloDialect));
    }
    currentText_ = text;
    signature_ = computeFileSignature(source_.file);
    savedRenameCount_ = appliedRenameCount_;
}

} // namespace partscope
