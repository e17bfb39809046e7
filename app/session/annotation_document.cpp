#include "app/session/annotation_document.h"

#include "engine/core/sequences.h"
#include "engine/io/files.h"
#include "engine/io/labels/label_placement.h"
#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"

#include <QFile>

#include <ranges>

namespace partscope {
namespace fs = std::filesystem;
namespace {

void appendIfAbsent(std::vector<std::string>& classes, const std::string& name) {
    if (!std::ranges::contains(classes, name)) {
        classes.push_back(name);
    }
}

/// Makes the edit pending again. Saving it then reports the conflict, which the user resolves.
void restoreConflictingEdit(AnnotationRecord& record) {
    if (const auto edit = std::exchange(record.conflictingEdit, std::nullopt); edit && record.source) {
        std::tie(record.objects, record.reviewStatus, record.hasUnsavedEdits) =
            std::tuple(edit->objects, edit->reviewStatus, true);
        record.source->entryHash = {};
    }
}

auto tieEditableFields(auto& record) {
    return std::tie(record.objects, record.rejectedProposals, record.proposals, record.reviewStatus);
}

} // namespace

class AnnotationDocument::EditCommand : public QUndoCommand {
public:
    EditCommand(AnnotationDocument& document, const QString& title, State newState, int gestureId)
        : QUndoCommand(title), document_(document), oldState_{{}, document.classes(), document.settings().colours},
          newState_(std::move(newState)), gestureId_(gestureId) {
        oldState_.classRename = {newState_.classRename.second, newState_.classRename.first};
        for (const auto& [imageIndex, record] : newState_.records) {
            oldState_.records[imageIndex] = document.getRecord(imageIndex);
        }
    }

    void undo() override { restoreState(oldState_); }
    void redo() override { restoreState(newState_); }
    int id() const override { return gestureId_ > 0 ? gestureId_ : -1; }
    bool mergeWith(const QUndoCommand* other) override {
        newState_ = static_cast<const EditCommand*>(other)->newState_;
        return true;
    }

private:
    void restoreState(const State& state) {
        document_.applyState(state);
        if (std::exchange(wasApplied_, true) && state.records.size() == 1) {
            Q_EMIT document_.imageRestored(state.records.begin()->first);
        }
    }

    AnnotationDocument& document_;
    State oldState_;
    State newState_;
    int gestureId_;
    bool wasApplied_ = false;
};

/// Moves an image file, which invalidates its label source.
class AnnotationDocument::MoveCommand : public QUndoCommand {
public:
    MoveCommand(AnnotationDocument& document, int imageIndex, std::string newName)
        : QUndoCommand(Ui::tr("Change image class")), document_(document), imageIndex_(imageIndex),
          oldName_(document.getRecord(imageIndex).name), newName_(std::move(newName)) {}

    void undo() override { moveFile(oldName_); }
    void redo() override { moveFile(newName_); }

private:
    void moveFile(const std::string& name) {
        AnnotationRecord& record = document_.dataset_.records[imageIndex_];
        const fs::path path = document_.dataset_.root / name;
        // QFile::rename() never overwrites an existing file.
        if (QFile file(toQString(record.path)); path != record.path && !file.rename(toQString(path))) {
            Q_EMIT document_.editRejected(
                Ui::tr("%1: cannot be moved: %2").arg(toQString(record.path), file.errorString()));
            return;
        }
        std::tie(record.path, record.name, record.source) = std::tuple(path, name, std::nullopt);
        Q_EMIT document_.imagesChanged({imageIndex_});
        if (std::exchange(wasApplied_, true)) {
            Q_EMIT document_.imageRestored(imageIndex_);
        }
    }

    AnnotationDocument& document_;
    int imageIndex_;
    std::string oldName_;
    std::string newName_;
    bool wasApplied_ = false;
};

void AnnotationDocument::setDataset(Dataset dataset, DatasetSettings settings, LoadState loadState) {
    Q_EMIT aboutToClose();
    undoStack_.clear();
    dataset_ = std::move(dataset);
    settings_ = std::move(settings);
    loadState_ = loadState;
    isLocked_ = false;
    boxCounts_.clear();
    subdirectories_.clear();
    for (AnnotationRecord& record : dataset_.records) {
        restoreConflictingEdit(record);
        updateBoxCounts(record.objects, 1);
        if (record.name.contains('/') && !record.isMissing) {
            const fs::path directory = fs::path(record.name).parent_path();
            subdirectories_[directory.parent_path()].insert(directory.filename().string());
        }
    }
    // Names are never removed from a YOLO class list, so the class list in the settings takes precedence.
    if (!settings_.classes.empty()) {
        for (const std::string& name : std::exchange(dataset_.classes, settings_.classes)) {
            if (getBoxCount(name) > 0) {
                appendIfAbsent(dataset_.classes, name);
            }
        }
    }
    Q_EMIT datasetOpened();
}

QColor AnnotationDocument::resolveClassColour(const std::string& label) const {
    if (const auto it = settings_.colours.find(label); it != settings_.colours.end()) {
        return QColor::fromRgb(it->second);
    }
    return getClassColour(static_cast<int>(std::ranges::find(classes(), label) - classes().begin()));
}

std::string AnnotationDocument::getReadOnlyReason(int imageIndex) const {
    if (!isLoaded() || isLocked_) {
        const bool isLoading = isLocked_ || !needsLabelDirectory();
        return (isLoading ? Ui::tr("The labels are still loading.")
                          : Ui::tr("Read-only until a label directory is selected."))
            .toStdString();
    }
    if (!isUtf8Path(getRecord(imageIndex).path)) {
        return Ui::tr("Read-only until the file is renamed: its name is not valid UTF-8.").toStdString();
    }
    const auto& source = getRecord(imageIndex).source;
    const QString error = source ? toQString(source->errorMessage) : "";
    return error.isEmpty() ? "" : Ui::tr("Read-only until the label file is fixed. %1").arg(error).toStdString();
}

std::vector<std::string> AnnotationDocument::listDirectoryClasses(int imageIndex) const {
    const AnnotationRecord& record = getRecord(imageIndex);
    const fs::path directory = fs::path(record.name).parent_path();
    const auto siblings = subdirectories_.find(directory.parent_path());
    const bool isSplit = record.split != getRecord(0).split || record.split != dataset_.records.back().split;
    if (directory.empty() || siblings == subdirectories_.end() || siblings->second.size() < 2 || record.source ||
        (isSplit && !directory.has_parent_path())) {
        return {};
    }
    return {siblings->second.begin(), siblings->second.end()};
}

AnnotationDocument::State AnnotationDocument::computeEditedState(const std::map<int, EditFunction>& changes) {
    State state{{}, classes(), settings_.colours};
    for (const auto& [imageIndex, change] : changes) {
        if (const std::string reason = getReadOnlyReason(imageIndex); !reason.empty()) {
            Q_EMIT editRejected(toQString(reason));
            continue;
        }
        AnnotationRecord record = getRecord(imageIndex);
        change(record);
        if (tieEditableFields(record) != tieEditableFields(getRecord(imageIndex))) {
            if (!record.objects.empty() || !record.rejectedProposals.empty()) {
                record.reviewStatus = std::max(record.reviewStatus, ReviewStatus::InProgress);
            }
            for (const Annotation& object : record.objects) {
                appendIfAbsent(state.classes, object.label);
            }
            state.records[imageIndex] = std::move(record);
        }
    }
    return state;
}

AnnotationDocument::State AnnotationDocument::computeClassEditState(const std::string& name,
                                                                    const std::function<void(Annotations&)>& change) {
    std::map<int, EditFunction> changes;
    const auto hasClass = [&](const Annotations& objects) {
        return std::ranges::contains(objects, name, &Annotation::label);
    };
    for (const auto& [imageIndex, image] : std::views::enumerate(dataset_.records)) {
        if (hasClass(image.objects) || hasClass(image.rejectedProposals) || hasClass(image.proposals)) {
            changes[imageIndex] = [&](AnnotationRecord& record) {
                change(record.objects);
                change(record.rejectedProposals);
                change(record.proposals);
            };
        }
    }
    State state = computeEditedState(changes);
    // Default colours depend on the class index, so store them before the indices shift.
    state.classes = classes();
    for (const std::string& className : classes()) {
        state.colours[className] = resolveClassColour(className).rgb();
    }
    return state;
}

void AnnotationDocument::addClass(const std::string& name) {
    State state = computeEditedState({});
    appendIfAbsent(state.classes, name);
    pushCommand(Ui::tr("Add class"), std::move(state));
}

void AnnotationDocument::renameClass(const std::string& oldName, const std::string& newName) {
    if (oldName == newName) {
        return;
    }
    State state = computeClassEditState(oldName, [&](Annotations& objects) {
        for (Annotation& object : objects) {
            object.label = object.label == oldName ? newName : object.label;
        }
    });
    const bool isMerge = std::ranges::contains(classes(), newName);
    if (isMerge) {
        std::erase(state.classes, oldName);
    } else {
        std::ranges::replace(state.classes, oldName, newName);
        state.colours[newName] = state.colours[oldName];
        state.classRename = {oldName, newName};
    }
    state.colours.erase(oldName);
    Q_EMIT messagePosted(Ui::tr("Relabelled %1 from %2 to %3. Press Ctrl+Z to undo.")
                             .arg(formatBoxCount(getBoxCount(oldName)), toQString(oldName), toQString(newName)));
    pushCommand(isMerge ? Ui::tr("Merge classes") : Ui::tr("Rename class"), std::move(state));
}

void AnnotationDocument::setClassColour(const std::string& name, const QColor& colour) {
    State state = computeEditedState({});
    state.colours[name] = colour.rgb();
    pushCommand(Ui::tr("Change colour"), std::move(state));
}

void AnnotationDocument::deleteClass(const std::string& name) {
    State state = computeClassEditState(name, [&](Annotations& objects) {
        std::erase_if(objects, [&](const Annotation& object) { return object.label == name; });
    });
    std::erase(state.classes, name);
    state.colours.erase(name);
    Q_EMIT messagePosted(Ui::tr("Deleted %1 and its %2. Ctrl+Z undoes this until the dataset is closed.")
                             .arg(toQString(name), formatBoxCount(getBoxCount(name))));
    pushCommand(Ui::tr("Delete class"), std::move(state));
}

void AnnotationDocument::moveToClassDirectory(int imageIndex, const std::string& className) {
    const AnnotationRecord& record = getRecord(imageIndex);
    const fs::path name = fs::path(record.name).parent_path().parent_path() / className / record.path.filename();
    if (name == record.name || !isLoaded() || isLocked_) {
        return;
    }
    if (std::error_code errorCode; fs::exists(dataset_.root / name, errorCode)) {
        Q_EMIT editRejected(Ui::tr("%1: the file already exists").arg(toQString(dataset_.root / name)));
        return;
    }
    undoStack_.push(new MoveCommand(*this, imageIndex, name.generic_string()));
}

void AnnotationDocument::setLastViewedImage(int imageIndex) {
    if (isLoaded() && settings_.lastImageName != getRecord(imageIndex).name) {
        settings_.lastImageName = getRecord(imageIndex).name;
        Q_EMIT settingsChanged();
    }
}

void AnnotationDocument::pushCommand(const QString& title, State newState, int gestureId) {
    if (isLoaded() && !isLocked_ &&
        (!newState.records.empty() || newState.classes != classes() || newState.colours != settings_.colours)) {
        undoStack_.push(new EditCommand(*this, title, std::move(newState), gestureId));
    }
}

void AnnotationDocument::applyState(const State& state) {
    if (!state.classRename.first.empty()) {
        if (const auto node = dataset_.classIds.byName.extract(state.classRename.first)) {
            dataset_.classIds.byName.try_emplace(state.classRename.second, node.mapped());
        }
        Q_EMIT classRenamed(state.classRename.first, state.classRename.second);
    }

    for (const auto& [imageIndex, newRecord] : state.records) {
        replaceRecord(dataset_.records[imageIndex], newRecord);
    }
    if (state.classes != classes() || state.colours != settings_.colours) {
        settings_.classes = dataset_.classes = state.classes;
        settings_.colours = state.colours;
        Q_EMIT settingsChanged();
        Q_EMIT classesChanged();
    }
    if (!state.records.empty()) {
        Q_EMIT imagesChanged({std::from_range, std::views::keys(state.records)});
    }
}

void AnnotationDocument::replaceRecord(AnnotationRecord& record, const AnnotationRecord& newRecord) {
    if (tieEditableFields(newRecord) != tieEditableFields(record)) {
        record.source = resolveEditableSource(dataset_, settings_, record);
        updateBoxCounts(record.objects, -1);
        updateBoxCounts(newRecord.objects, 1);
        tieEditableFields(record) = tieEditableFields(newRecord);
    }
}

void AnnotationDocument::updateBoxCounts(const Annotations& objects, int delta) {
    for (const Annotation& object : objects) {
        boxCounts_[object.label] += delta;
    }
}

} // namespace partscope
