#include "engine/io/labels/label_check.h"

#include "engine/core/box_index.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/label_format.h"

#include <format>

namespace partscope {
namespace {

void checkBoxes(const AnnotationRecord& record, Size size, std::vector<std::string>& warnings) {
    const std::string location = (record.source ? record.source->file : record.path).string() + ": ";
    const std::string imageSuffix =
        record.source && !getTraits(record.source->format).hasFilePerImage ? " of " + record.name + ": " : ": ";
    const BoxIndex boxIndex(mapToVector(record.objects, &Annotation::box));
    for (auto object = record.objects.begin(); object != record.objects.end(); ++object) {
        const auto isDuplicate = [&](int other) {
            return other < object - record.objects.begin() && computeIou(record.objects[other].box, object->box) > 0.95;
        };
        std::string problem = validateBox(object->box, size.isEmpty() ? Size{1 << 30, 1 << 30} : size);
        if (problem.empty() && !size.isEmpty() &&
            object->box.intersected(Box{-1, -1, size.width + 1.0, size.height + 1.0}) != object->box) {
            problem = std::format("extends outside the image of size {} x {}", size.width, size.height);
        } else if (problem.empty() && std::ranges::any_of(boxIndex.findCandidates(object->box), isDuplicate)) {
            problem = "duplicates another box (IoU > 0.95)";
        }
        if (!problem.empty()) {
            warnings.push_back(std::format("{}{}{}{}", location, describeBox(*object), imageSuffix, problem));
        }
    }
    const auto hasNoArea = [](const Annotation& shape) { return shape.polygon.empty(); };
    if (const auto count = std::ranges::count_if(record.nonBoxShapes, hasNoArea); count > 0) {
        warnings.push_back(location +
                           formatCount(count, "line, point or ignore region", "lines, points or ignore regions") +
                           imageSuffix + "preserved, but not used for training");
    }
}

} // namespace

LabelCheckReport checkLabels(const Dataset& dataset, const Workers& workers, Observer& observer) {
    LabelCheckReport report{dataset.errors, dataset.warnings};
    const bool hasLabels = dataset.hasLabels();
    const auto readSize = [&](int i) { return tryInvoke([&] { return readImage(dataset.records[i].path).size(); }); };
    workers.mapInBatches(sizeOf(dataset.records), readSize, [&](int i, const Result<Size>& size) {
        const AnnotationRecord& record = dataset.records[i];
        if (!size && record.isMissing && record.source) {
            report.errors.push_back(record.source->file.string() + ": its image " + record.name + " was not found");
        } else if (!size) {
            report.errors.push_back(size.error());
        } else if (hasLabels && !record.source && record.reviewStatus == ReviewStatus::Unlabelled &&
                   !record.isFinished()) {
            report.warnings.push_back(record.path.string() + ": no labels");
        } else if (!record.proposals.empty()) {
            report.warnings.push_back(record.path.string() + ": its boxes are unreviewed proposals");
        }
        checkBoxes(record, size.value_or(record.size), report.warnings);
        observer.onStepFinished({{{"Checking"}}, 0, (i + 1.0) / sizeOf(dataset.records), record.name}, {});
    });
    std::ranges::stable_sort(report.errors);
    std::ranges::stable_sort(report.warnings);
    return report;
}

} // namespace partscope
