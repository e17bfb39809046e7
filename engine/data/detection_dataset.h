#pragma once

#include "engine/core/box.h"

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace partscope {

struct Annotation {
    std::string label;
    Box box;
    /// If either flag is set, the box is an ignore region: neither a positive nor a negative.
    bool isDifficult = false;
    bool isCrowd = false;
    /// The COCO `area` field, which defines the small, medium and large ranges; 0 means box.area().
    double area = 0;
    /// The index of the entry in the label file, used to preserve unsupported fields; -1 for a new annotation.
    int sourceIndex = -1;
    /// The confidence of a prediction.
    std::optional<float> score;
    /// For a shape with an area other than a box: x0, y0, x1, y1, ...
    std::vector<double> polygon;

    bool isIgnored() const { return isDifficult || isCrowd; }
    friend bool operator==(const Annotation&, const Annotation&) = default;
};
using Annotations = std::vector<Annotation>;

struct AnnotatedImage {
    std::filesystem::path path;
    /// The path relative to the dataset root. Seeds derive from it, so they are independent of the root.
    std::string name;
    Annotations objects;
    /// Whether every object is annotated, so that the rest of the image is background.
    bool isFullyLabelled = true;
    Annotations rejectedProposals;
    /// Empty if unknown without reading the image file.
    Size size;
    /// The COCO image id, or empty.
    std::string id;
};

/// The numeric ids that the label files give to the classes.
struct ClassIds {
    /// YOLO ids start at 0; COCO ids are arbitrary.
    enum class Scheme { None, Yolo, Coco };

    Scheme scheme = Scheme::None;
    std::map<std::string, std::int64_t> byName;

    /// The ids of `classes` in `targetScheme`. Existing ids are preserved if the scheme is unchanged, and incremented
    /// from YOLO to COCO. Other classes are numbered consecutively, in order.
    ClassIds convert(const std::vector<std::string>& classes, Scheme targetScheme) const;
};

struct BoxData {
    std::filesystem::path root;
    std::vector<std::string> classes;
    std::vector<AnnotatedImage> train;
    std::vector<AnnotatedImage> heldOut;
    /// Whether the UIUC car matching criterion applies.
    bool isUiuc = false;
    std::vector<std::string> warnings;
    /// Read errors of label files. Their images are treated as unlabelled.
    std::vector<std::string> errors;
    ClassIds classIds;
    /// The dataset's images that are in neither `train` nor `heldOut`.
    std::vector<std::filesystem::path> unusedImages;
    /// See YoloDialect; the rows of YOLO predictions have as many.
    int keypointValueCount = 0;

    /// The fully labelled images of `heldOut`, or of `train` if `heldOut` is empty, in order of COCO id, which is how
    /// pycocotools breaks ties. Throws Error if there are none.
    std::vector<AnnotatedImage> selectEvaluationImages() const;
};

/// Moves a seeded `fraction` of the fully labelled images to `heldOut`, unless the dataset is already split.
void createHoldoutSplit(BoxData& data, float fraction, std::uint64_t seed);

/// Removes the classes that are not in `names`, and their boxes. Throws OptionError for an unknown name.
void filterClasses(BoxData& data, const std::vector<std::string>& names);

/// Returns the reason why `box` is invalid for training, or an empty string if it is valid.
std::string validateBox(const Box& box, Size imageSize);

/// Formats `object` as: the "cat" box at 10,20 to 110,95
std::string describeBox(const Annotation& object);

} // namespace partscope
