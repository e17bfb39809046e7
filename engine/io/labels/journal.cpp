#include "engine/io/labels/journal.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/io/files.h"
#include "engine/io/formats/json.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/text_file.h"

#include <QDateTime>
#include <QStandardPaths>

#include <array>

namespace partscope {
namespace fs = std::filesystem;
namespace {

constexpr int kFormatVersion = 1;
constexpr std::array kReviewNames{"untouched", "in progress", "reviewed"};

QJsonArray toJson(const Annotations& objects) {
    QJsonArray array;
    for (const Annotation& object : objects) {
        QJsonObject item{{"class", toJsonString(object.label)},
                         {"box", QJsonArray{object.box.x0, object.box.y0, object.box.x1, object.box.y1}},
                         {"difficult", object.isDifficult},
                         {"crowd", object.isCrowd}};
        if (object.score) {
            item["score"] = *object.score;
        }
        array.append(item);
    }
    return array;
}

QJsonObject toJson(const AnnotationRecord& record) {
    QJsonObject line{{"review", kReviewNames.at(static_cast<int>(record.reviewStatus))},
                     {"rejected", toJson(record.rejectedProposals)},
                     {"proposed", toJson(record.proposals)}};
    line["existing"] = record.source && record.source->entryHash != Fingerprint();
    if (record.source && record.source->replacesImport) {
        line["imported"] = true;
    }
    if (record.source && record.hasUnsavedEdits) {
        line["unsaved"] = toJson(record.objects);
        line["base"] = QString::number(record.source->entryHash.value());
    }
    if (record.source && !getTraits(record.source->format).supportsDifficult) {
        line["difficult"] = toJson(filterToVector(record.objects, &Annotation::isDifficult));
    }
    return line;
}

Annotations parseAnnotations(const QJsonValue& array) {
    return mapToVector(array.toArray(), [](const QJsonValue& object) {
        const auto getCoordinate = [&](int i) { return object["box"][i].toDouble(); };
        const Box box = Box::fromCorners(getCoordinate(0), getCoordinate(1), getCoordinate(2), getCoordinate(3));
        const auto score = object["score"].isDouble() ? std::optional<float>(object["score"].toDouble()) : std::nullopt;
        return Annotation{
            toStdString(object["class"]), box, object["difficult"].toBool(), object["crowd"].toBool(), 0, -1, score};
    });
}

/// A line truncated by a crash is invalid JSON and is skipped.
std::vector<QJsonObject> readJsonLines(const fs::path& file) {
    std::vector<QJsonObject> lines;
    if (std::error_code errorCode; fs::exists(file, errorCode)) {
        for (const QByteArray& line : readFile(file).split('\n')) {
            const QJsonObject object = QJsonDocument::fromJson(line).object();
            if (object["version"].toInt() > kFormatVersion) {
                throw Error(file.string() + ": written by a newer version of Partscope; please upgrade");
            }
            if (!object.isEmpty()) {
                lines.push_back(object);
            }
        }
    }
    return lines;
}

void appendLines(const fs::path& file, std::vector<QJsonObject> lines) {
    QByteArray bytes = "\n";
    for (QJsonObject& line : lines) {
        line["version"] = kFormatVersion;
        bytes += QJsonDocument(line).toJson(QJsonDocument::Compact) + '\n';
    }
    appendToFile(file, bytes);
}

/// The recovery directory, and every ancestor directory of an image or label file.
std::set<fs::path> listJournalDirectories(const Dataset& dataset) {
    std::set<fs::path> directories{getRecoveryDirectory()};
    const auto addAncestors = [&](fs::path path) {
        while (path.has_relative_path() && directories.insert(path = path.parent_path()).second) {
        }
    };
    for (const AnnotationRecord& record : dataset.records) {
        addAncestors(record.path);
        addAncestors(record.source ? record.source->file : fs::path());
    }
    return directories;
}

/// Returns -1 if the image is inaccessible.
qint64 getImageByteCount(const AnnotationRecord& record) {
    std::error_code errorCode;
    return static_cast<qint64>(fs::file_size(record.path, errorCode));
}

/// Whether the image's labels have changed in `source` since the unsaved edit in `line` was made.
bool hasLabelFileChanged(const QJsonObject& line, const LabelSource& source) {
    return line.contains("base") ? toStdString(line["base"]) != std::to_string(source.entryHash.value())
                                 : toStdString(line["file"]) != std::to_string(source.signature.value());
}

/// Returns false if `line` no longer applies, because its image or its label file is gone.
bool applyJournalEntry(const QJsonObject& line, AnnotationRecord& record) {
    const auto* reviewName = std::ranges::find(kReviewNames, toStdString(line["review"]));
    const auto status = reviewName == kReviewNames.end() ? record.reviewStatus
                                                         : static_cast<ReviewStatus>(reviewName - kReviewNames.begin());
    // Another image has taken the name. If the label file survived, the image was merely re-encoded.
    const bool isReplaced = line.contains("bytes") && line["bytes"].toInteger() != getImageByteCount(record);
    if (!record.source && (isReplaced || (status == ReviewStatus::Reviewed && !line.contains("unsaved")))) {
        return false;
    }
    if (line.contains("unsaved")) {
        Annotations objects = parseAnnotations(line["unsaved"]);
        matchSourceIndices(objects, record.objects);
        const auto isEqual = [](const Annotation& a, const Annotation& b) {
            return a.label == b.label && computeIou(a.box, b.box) > 0.999;
        };
        // The edits to a read-only format go to a new file, so they cannot conflict with it.
        if (record.source && getTraits(record.source->format).isEditable && hasLabelFileChanged(line, *record.source)) {
            if (!std::ranges::equal(objects, record.objects, isEqual)) {
                record.conflictingEdit = {std::move(objects), status};
                return true;
            }
        } else {
            record.objects = std::move(objects);
            record.hasUnsavedEdits = true;
        }
    }
    // If the journal says "untouched" but the label file has boxes, another tool wrote them: keep its status.
    if (status != ReviewStatus::Unlabelled || record.objects.empty()) {
        record.reviewStatus = status;
    }
    record.rejectedProposals = parseAnnotations(line["rejected"]);
    if (status != ReviewStatus::Unlabelled || record.proposals.empty()) {
        record.proposals = parseAnnotations(line["proposed"]);
    }
    for (const Annotation& difficultObject : parseAnnotations(line["difficult"])) {
        for (Annotation& object : record.objects) {
            object.isDifficult = object.isDifficult || computeIou(object.box, difficultObject.box) > 0.99;
        }
    }
    return true;
}

} // namespace

void requireDatasetRoot(const fs::path& root) {
    if (std::error_code errorCode; !fs::is_directory(root, errorCode)) {
        throw Error(root.string() + ": the dataset directory no longer exists; restore it or reconnect its drive");
    }
}

DatasetSettings readSettings(const fs::path& root) {
    const fs::path file = root / kMetadataDirectory / "settings.json";
    const QJsonObject json =
        tryInvoke([&] { return parseTextFile(file, {}, parseJson).object(); }).value_or(QJsonObject());
    DatasetSettings settings{toStdString(json["position"]), findFormatByKey(toStdString(json["format"]))};
    if (json.contains("labels")) {
        settings.labelDirectory = (root / toStdString(json["labels"]) / "").lexically_normal().parent_path();
    }
    settings.encoding = toStdString(json["encoding"]);
    settings.classes = mapToVector(json["classes"].toArray(), toStdString);
    for (const QString& name : json["colours"].toObject().keys()) {
        settings.colours[name.toStdString()] = json["colours"][name].toString().mid(1).toUInt(nullptr, 16);
    }
    return settings;
}

void writeSettings(const fs::path& root, const DatasetSettings& settings) {
    requireDatasetRoot(root);
    QJsonArray classes;
    std::ranges::transform(settings.classes, std::back_inserter(classes), toJsonString);
    QJsonObject colours;
    for (const auto& [name, colour] : settings.colours) {
        colours[toJsonString(name)] = QString("#%1").arg(colour & 0xFFFFFFU, 6, 16, QChar('0'));
    }
    QJsonObject json{{"version", kFormatVersion},
                     {"position", toJsonString(settings.lastImageName)},
                     {"classes", classes},
                     {"colours", colours}};
    if (!settings.encoding.empty()) {
        json["encoding"] = toJsonString(settings.encoding);
    }
    if (settings.format) {
        json["format"] = getTraits(*settings.format).key;
    }
    if (!settings.labelDirectory.empty()) {
        json["labels"] = toJsonString(settings.labelDirectory.lexically_relative(root).generic_string());
    }
    writeFile(root / kMetadataDirectory / "settings.json", QJsonDocument(json).toJson());
}

void appendToJournal(const fs::path& directory, const std::vector<AnnotationRecord>& records) {
    const bool isRecovery = directory == getRecoveryDirectory();
    if (!isRecovery) {
        requireDatasetRoot(directory);
    }
    std::vector<QJsonObject> lines;
    for (const AnnotationRecord& record : records) {
        QJsonObject& line = lines.emplace_back(toJson(record));
        line["image"] =
            toJsonString((isRecovery ? record.path : record.path.lexically_relative(directory)).generic_string());
        if (const qint64 byteCount = getImageByteCount(record); byteCount >= 0) {
            line["bytes"] = byteCount;
        }
        line["time"] = QDateTime::currentMSecsSinceEpoch();
    }
    appendLines(directory / kMetadataDirectory / "journal.jsonl", std::move(lines));
}

QByteArray serialiseJournalEntry(const AnnotationRecord& record) {
    return QJsonDocument(toJson(record)).toJson(QJsonDocument::Compact);
}

fs::path getRecoveryDirectory() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation)) / "partscope";
}

void applyJournals(Dataset& dataset) {
    std::map<std::string, QJsonObject> latestEntries;
    std::set<std::string> proposalFingerprints;
    std::set<std::string> newlyLabelledImages;
    for (const fs::path& directory : listJournalDirectories(dataset)) {
        for (const QJsonObject& line : readJsonLines(directory / kMetadataDirectory / "journal.jsonl")) {
            const fs::path image = (directory / toStdString(line["image"])).lexically_normal();
            if (!line["existing"].toBool()) {
                newlyLabelledImages.insert(image.string());
            }
            QJsonObject& entry = latestEntries[image.string()];
            entry = line["time"].toInteger() >= entry.value("time").toInteger() ? line : entry;
        }
        for (const QJsonObject& line : readJsonLines(directory / kMetadataDirectory / "proposed.jsonl")) {
            proposalFingerprints.insert(toStdString(line["print"]));
        }
    }
    for (AnnotationRecord& record : dataset.records) {
        const auto it = latestEntries.find(record.path.string());
        const bool isApplied = it != latestEntries.end() && applyJournalEntry(it->second, record);
        record.wasLabelledInWindow = isApplied && newlyLabelledImages.contains(record.path.string());
        const bool isReviewStarted = isApplied && it->second.value("review") != kReviewNames.front();
        if (record.source && record.conflictingEdit) {
            dataset.addWarning(record.source->file,
                               "changed after an unsaved edit of " + record.name +
                                   "; its own boxes are used. Open the dataset in the window to resolve the conflict");
        }
        if (!isReviewStarted && !proposalFingerprints.empty() && record.source &&
            proposalFingerprints.contains(std::to_string(computeLabelFingerprint(record).value()))) {
            record.proposals = std::exchange(record.objects, {});
            record.reviewStatus = ReviewStatus::Unlabelled;
        }
    }
}

std::map<std::string, bool> listEditedImageStems(const fs::path& root) {
    std::map<std::string, bool> stems;
    for (const QJsonObject& line : readJsonLines(root / kMetadataDirectory / "journal.jsonl")) {
        const fs::path image = toStdString(line["image"]);
        for (const fs::path& key : {image.stem(), image.filename()}) {
            stems[key.string()] |= line["imported"].toBool();
        }
    }
    return stems;
}

Fingerprint computeLabelFingerprint(const AnnotationRecord& record) {
    Fingerprint hash = computeFingerprint(record.path.stem().string());
    for (const Annotation& object : record.objects) {
        hash = computeFingerprint(hash, object.label, std::llround(object.box.x0), std::llround(object.box.y0),
                                  std::llround(object.box.x1), std::llround(object.box.y1));
    }
    return hash;
}

void markAsProposals(const fs::path& directory, const std::vector<Fingerprint>& fingerprints) {
    const auto toLine = [](Fingerprint hash) { return QJsonObject{{"print", QString::number(hash.value())}}; };
    appendLines(directory / kMetadataDirectory / "proposed.jsonl", mapToVector(fingerprints, toLine));
}

} // namespace partscope
