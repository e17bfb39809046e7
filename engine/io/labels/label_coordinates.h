#pragma once

#include "engine/data/dataset.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/image_file.h"

namespace partscope {

// Conversion between the coordinates of a label file and pixel edges of the upright image.

/// What the boxes of an entry show about a declared size that is not the image's.
enum class SizeMismatch {
    None,
    /// The boxes fit only the declared size: they were drawn on a resized copy.
    Resized,
    /// The boxes fit only the image: the declared size is wrong.
    WrongDeclaration,
    /// The boxes fit both. The aspect ratios are equal, or differ.
    ProportionalFit,
    Undetermined,
};

/// Sets source.orientation for `entry`, whose image has `header`, and classifies its declared size.
SizeMismatch inferCoordinateFrame(LabelSource& source, const LabelEntry& entry, const ImageHeader& header);
/// Sets the shapes of `record` from `entry`. Requires record.size. Boxes with a score are left in `objects`.
void applyLabelEntry(AnnotationRecord& record, LabelEntry entry, const LabelSource& source,
                     const std::vector<std::string>& yoloClasses);
/// The inverse of applyLabelEntry() for the orientation and the size. The writers apply their formats' own conventions.
LabelEntry toFileEntry(const AnnotationRecord& record, const LabelSource& source);

} // namespace partscope
