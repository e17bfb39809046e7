#pragma once

// The filter shapes and size range of one class, derived from the annotated boxes only.

#include "engine/crf/training_set.h"

namespace partscope {

struct ClassPlan {
    int boxCount = 0;
    int imageCount = 0;
    /// In cells, one per filter.
    std::vector<Size> shapes;
    SizeRange sizeRange;
    float objectsPerImage = 0;
};

/// Returns one plan per class.
std::vector<ClassPlan> planClasses(const TrainingImages& images, int classCount, const DetectorOptions::Scan& options);

/// True if most images with objects are crops of a single object.
bool isCropDataset(const TrainingImages& images);
double computeMedianAspectRatio(const TrainingImages& images);

/// A window with the filter's aspect ratio, centred on the object. A truncated object is extended beyond the border.
struct WindowAlignment {
    Box window;
    Box object;
};
WindowAlignment alignWindow(const Box& object, Size shape, Size imageSize);

} // namespace partscope
