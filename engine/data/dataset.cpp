#include "engine/data/dataset.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"

#include <ranges>

namespace partscope {

Annotations AnnotationRecord::listObjectsAndPolygons() const {
    Annotations result = objects;
    result.append_range(nonBoxShapes |
                        std::views::filter([](const Annotation& shape) { return !shape.polygon.empty(); }));
    return result;
}

AnnotatedImage AnnotationRecord::toAnnotatedImage() const {
    AnnotatedImage image{path, name, objects, isFinished(), rejectedProposals, size, source ? source->imageId : ""};
    for (const Annotation& shape : nonBoxShapes) {
        if (!shape.box.isEmpty()) {
            image.objects.push_back({shape.label, shape.box, shape.isDifficult || shape.polygon.empty()});
        }
    }
    return image;
}

bool Dataset::hasLabels() const {
    return std::ranges::any_of(records, [](const AnnotationRecord& record) {
        return record.source || record.reviewStatus != ReviewStatus::Unlabelled;
    });
}

Split Dataset::selectHeldOutSplit() const {
    const bool hasTestSet = std::ranges::any_of(records, [](const AnnotationRecord& record) {
        return record.split == Split::Test && record.isFinished() && !record.listObjectsAndPolygons().empty();
    });
    return hasTestSet ? Split::Test : Split::Validation;
}

BoxData Dataset::toBoxData(std::optional<Split> heldOutSplit) const {
    BoxData data{root, classes, {}, {}, isUiuc, warnings, errors, classIds};
    const Split evaluatedSplit = heldOutSplit.value_or(selectHeldOutSplit());
    int unusedCount = 0;
    int unreviewedCount = 0;
    for (const AnnotationRecord& record : records) {
        data.keypointValueCount = record.source
                                      ? std::max(data.keypointValueCount, record.source->yoloDialect.keypointValueCount)
                                      : data.keypointValueCount;
        if (record.split == Split::Train || record.split == evaluatedSplit) {
            (record.split == Split::Train ? data.train : data.heldOut).push_back(record.toAnnotatedImage());
            unreviewedCount += record.isFinished() ? 0 : 1;
        } else {
            data.unusedImages.push_back(record.path);
            unusedCount += record.isFinished() ? 1 : 0;
        }
    }
    if (unreviewedCount > 0) {
        data.warnings.push_back(root.string() + ": " + formatCount(unreviewedCount, "image") +
                                " unlabelled or unreviewed: not used as background");
    }
    if (unusedCount > 0) {
        data.warnings.push_back(root.string() + ": skipped " + formatCount(unusedCount, "labelled image") +
                                " outside the train and " + getSplitName(evaluatedSplit) + " splits");
    }
    return data;
}

void matchSourceIndices(Annotations& objects, const Annotations& fileObjects) {
    std::vector<std::tuple<double, int, int>> pairs;
    for (auto [objectIndex, object] : std::views::enumerate(objects)) {
        object.sourceIndex = -1;
        for (const auto& [fileIndex, fileObject] : std::views::enumerate(fileObjects)) {
            const double similarity = object.box == fileObject.box ? 2 : computeIou(object.box, fileObject.box);
            if (similarity > 0.3) {
                pairs.emplace_back(similarity + (object.label == fileObject.label ? 0.1 : 0), objectIndex, fileIndex);
            }
        }
    }
    std::ranges::sort(pairs, std::greater());
    std::vector<bool> isMatched(fileObjects.size());
    for (const auto& [similarity, objectIndex, fileIndex] : pairs) {
        if (objects[objectIndex].sourceIndex < 0 && !isMatched[fileIndex]) {
            objects[objectIndex].sourceIndex = fileObjects[fileIndex].sourceIndex;
            isMatched[fileIndex] = true;
        }
    }
}

} // namespace partscope
