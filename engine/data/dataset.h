#pragma once

#include "engine/data/detection_dataset.h"
#include "engine/data/label_source.h"
#include "engine/data/split.h"

#include <set>

namespace partscope {

// The model of a detection dataset. engine/io/labels resolves it from files; every command and page reads it.

enum class ReviewStatus { Unlabelled, InProgress, Reviewed };

struct UnsavedEdit {
    Annotations objects;
    ReviewStatus reviewStatus = ReviewStatus::InProgress;
};

struct AnnotationRecord {
    std::filesystem::path path;
    /// The path relative to the dataset root.
    std::string name;
    /// The upright size; the declared size if the image is missing; empty if unknown.
    Size size;
    bool isMissing = false;
    Split split = Split::Train;
    std::optional<LabelSource> source;
    Annotations objects;
    /// Polygons, lines and points, which the editor preserves but cannot change.
    Annotations nonBoxShapes;
    ReviewStatus reviewStatus = ReviewStatus::Unlabelled;
    /// Unreviewed detections, and those that the user rejected.
    Annotations proposals;
    Annotations rejectedProposals;
    /// Whether `objects` was restored from the journal and is newer than the label file.
    bool hasUnsavedEdits = false;
    /// An edit from the journal that conflicts with a later change of the label file, whose boxes `objects` holds.
    std::optional<UnsavedEdit> conflictingEdit;
    /// A YOLO manifest lists the image, and it has no label file: by that format's convention, it has no objects.
    bool isImplicitBackground = false;
    /// Whether the window gave the image its first labels, which suggests that others of its split still lack theirs.
    bool wasLabelledInWindow = false;

    /// Whether every object has a label.
    bool isFinished() const {
        return reviewStatus == ReviewStatus::Reviewed ||
               (isImplicitBackground && reviewStatus == ReviewStatus::Unlabelled && proposals.empty());
    }
    /// `objects`, followed by the shapes that have an area.
    Annotations listObjectsAndPolygons() const;
    /// For training and evaluation. A polygon counts as its bounding box; other shapes become ignore regions.
    AnnotatedImage toAnnotatedImage() const;
};

struct IgnoredFile {
    /// A file, a directory or a pattern.
    std::filesystem::path path;
    std::string reason;
};

struct Dataset {
    std::filesystem::path root;
    /// Sorted by name.
    std::vector<AnnotationRecord> records;
    /// The classes with an id, in order of id, then the other declared classes, then the rest sorted by name.
    std::vector<std::string> classes;
    ClassIds classIds;
    bool isUiuc = false;

    /// The data.yaml or obj.data file that lists the images, or empty.
    std::filesystem::path manifest;
    /// The class list for YOLO labels of unlabelled images, or empty.
    std::filesystem::path classListPath;
    /// The encoding of the label files that have no byte-order mark; empty for UTF-8.
    std::string encoding;
    /// What defines the split, such as "data.yaml" or "directory names". If empty, every record is in Split::Train.
    std::string splitSource;
    /// Every label file, manifest and list that was read.
    std::vector<std::filesystem::path> inputFiles;

    /// Kinds of content in the label files that the model does not represent, such as "masks".
    std::set<std::string> extraContent;

    std::vector<IgnoredFile> ignoredFiles;
    std::vector<std::string> warnings;
    /// Read and pairing errors of label files.
    std::vector<std::string> errors;
    /// Whether one of `errors` would be resolved by another `encoding`.
    bool hasEncodingErrors = false;

    bool hasLabels() const;
    /// The split that evaluation uses: Test if it has labelled objects, otherwise Validation.
    Split selectHeldOutSplit() const;
    /// `heldOutSplit` defaults to selectHeldOutSplit().
    BoxData toBoxData(std::optional<Split> heldOutSplit = {}) const;
    void addWarning(const std::filesystem::path& path, const std::string& message) {
        warnings.push_back(path.string() + ": " + message);
    }
    void addError(const std::filesystem::path& path, const std::string& message) {
        errors.push_back(path.string() + ": " + message);
    }
};

/// Copies sourceIndex to `objects` from `fileObjects` by greedy IoU matching, so that unsupported fields are preserved.
void matchSourceIndices(Annotations& objects, const Annotations& fileObjects);

} // namespace partscope
