#pragma once

#include "engine/io/labels/journal.h"

#include <QColor>
#include <QUndoStack>

namespace partscope {

/// The labels and classes of the open dataset. Every edit goes through this class as one undoable command.
class AnnotationDocument : public QObject {
    Q_OBJECT

public:
    using EditFunction = std::function<void(AnnotationRecord&)>;

    /// The document is read-only unless it is Loaded. With UntrustedDirectory, the settings name a label directory
    /// outside the dataset, which the user has not confirmed.
    enum class LoadState { ImagesOnly, UntrustedDirectory, Loaded };

    /// Clears the undo stack.
    void setDataset(Dataset dataset, DatasetSettings settings, LoadState loadState = LoadState::Loaded);

    /// Rejects edits while the files are being reloaded, which would discard them.
    void setLocked(bool locked) { isLocked_ = locked; }

    const Dataset& dataset() const { return dataset_; }
    const AnnotationRecord& getRecord(int imageIndex) const { return dataset_.records[imageIndex]; }
    const DatasetSettings& settings() const { return settings_; }
    const std::vector<std::string>& classes() const { return dataset_.classes; }
    int getBoxCount(const std::string& label) const { return boxCounts_.contains(label) ? boxCounts_.at(label) : 0; }
    QColor resolveClassColour(const std::string& label) const;
    bool isLoaded() const { return loadState_ == LoadState::Loaded; }
    bool needsLabelDirectory() const { return loadState_ == LoadState::UntrustedDirectory; }
    /// Why the image's labels are read-only; empty if they are editable.
    std::string getReadOnlyReason(int imageIndex) const;
    /// The class names of a dataset with one directory per class; empty if the image is not in such a directory.
    std::vector<std::string> listDirectoryClasses(int imageIndex) const;
    QUndoStack& undoStack() { return undoStack_; }

    /// Adds any new class that the boxes use. Consecutive edits with the same `gestureId` > 0 merge into one undo
    /// command.
    void editImage(const QString& title, int imageIndex, const EditFunction& change, int gestureId = 0) {
        pushCommand(title, computeEditedState({{imageIndex, change}}), gestureId);
    }
    void editImages(const QString& title, const std::map<int, EditFunction>& changes) {
        pushCommand(title, computeEditedState(changes));
    }
    void addClass(const std::string& name);
    /// Merges the two classes if `newName` already exists.
    void renameClass(const std::string& oldName, const std::string& newName);
    void setClassColour(const std::string& name, const QColor& colour);
    void deleteClass(const std::string& name);
    /// Moves the image file to the sibling directory named `className`.
    void moveToClassDirectory(int imageIndex, const std::string& className);
    void setLastViewedImage(int imageIndex);

Q_SIGNALS:
    /// Emitted before the dataset is replaced, which invalidates all image indices.
    void aboutToClose();
    void datasetOpened();
    void imagesChanged(const std::vector<int>& imageIndices);
    void classesChanged();
    /// Emitted before imagesChanged() for the affected boxes. Not emitted for a merge.
    void classRenamed(const std::string& oldName, const std::string& newName);
    /// A user-facing summary of a dataset-wide edit.
    void messagePosted(const QString& message);
    void settingsChanged();
    /// A command that affects only this image was undone or redone.
    void imageRestored(int imageIndex);
    void editRejected(const QString& reason);

private:
    /// The data that one command replaces.
    struct State {
        std::map<int, AnnotationRecord> records;
        std::vector<std::string> classes;
        std::map<std::string, std::uint32_t> colours;
        /// (old name, new name); both empty unless a class is renamed.
        std::pair<std::string, std::string> classRename;
    };
    class EditCommand;
    class MoveCommand;

    State computeEditedState(const std::map<int, EditFunction>& changes);
    /// Applies `change` to the annotation lists of every image that contains class `name`.
    State computeClassEditState(const std::string& name, const std::function<void(Annotations&)>& change);
    void pushCommand(const QString& title, State newState, int gestureId = 0);
    void applyState(const State& state);
    void replaceRecord(AnnotationRecord& record, const AnnotationRecord& newRecord);
    void updateBoxCounts(const Annotations& objects, int delta);

    Dataset dataset_;
    DatasetSettings settings_;
    LoadState loadState_ = LoadState::ImagesOnly;
    bool isLocked_ = false;
    std::map<std::string, int> boxCounts_;
    /// For each directory, its subdirectories that contain images.
    std::map<std::filesystem::path, std::set<std::string>> subdirectories_;
    QUndoStack undoStack_;
};

} // namespace partscope
