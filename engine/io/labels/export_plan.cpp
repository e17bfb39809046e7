#include "engine/io/labels/export_plan.h"

#include "engine/core/error.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/split_record.h"

#include <format>
#include <functional>

namespace partscope {
namespace {

bool hasPredictions(const AnnotationRecord& record) {
    return record.reviewStatus == ReviewStatus::Unlabelled && !record.proposals.empty() &&
           record.proposals.front().score;
}

long countObjects(const ExportPlan& plan, const auto& predicate) {
    return sumOf(plan.items, 0L,
                 [&](const ExportItem& item) { return std::ranges::count_if(item.objects, predicate); });
}

void selectItems(ExportPlan& plan, const Dataset& dataset) {
    plan.holdsProposals = std::ranges::any_of(dataset.records, hasPredictions) &&
                          std::ranges::none_of(dataset.records, [](const AnnotationRecord& record) {
                              return record.isFinished() && !record.listObjectsAndPolygons().empty();
                          });
    long inProgressCount = 0;
    long unlabelledCount = 0;
    for (const AnnotationRecord& record : dataset.records) {
        if (plan.holdsProposals ? !hasPredictions(record) : !record.isFinished()) {
            ++(record.reviewStatus == ReviewStatus::InProgress ? inProgressCount : unlabelledCount);
        } else if (!isUtf8Path(record.name)) {
            plan.report.errors.push_back(record.path.string() +
                                         ": the name is not valid UTF-8, which label formats require; rename the file");
        } else {
            const ImageHeader header = record.isMissing ? ImageHeader() : readImageHeader(record.path);
            plan.items.push_back({&record, plan.holdsProposals ? record.proposals : record.listObjectsAndPolygons(),
                                  record.split, record.size.isEmpty() ? header.uprightSize() : record.size,
                                  header.orientation});
        }
    }
    plan.addNote(inProgressCount, "image", "images",
                 "left out, because labelling is still in progress; Space in the window finishes an image");
    plan.addNote(unlabelledCount, "image", "images", "left out (unlabelled, or only unreviewed proposals)");
    plan.addNote(std::ranges::count_if(
                     plan.items,
                     [](const ExportItem& item) { return item.record->isImplicitBackground && !item.record->source; }),
                 "image without a label file", "images without label files",
                 "exported as background, as YOLO specifies");
    plan.addNote(plan.holdsProposals ? countObjects(plan, [](const auto&) { return true; }) : 0,
                 "box with a confidence", "boxes with confidences",
                 "exported as proposals, not labels; Partscope does not train on them until they are accepted");
}

/// Ultralytics rejects an image if one of its boxes extends past it.
void clipToImages(ExportPlan& plan) {
    long clippedCount = 0;
    long droppedCount = 0;
    for (ExportItem& item : plan.items) {
        for (Annotation& object : item.objects) {
            const Box clipped = item.size.isEmpty() ? object.box : object.box.intersected(item.size);
            clippedCount += clipped.isEmpty() || isSameBox(clipped, object.box) ? 0 : 1;
            object.box = clipped;
        }
        droppedCount += static_cast<long>(
            std::erase_if(item.objects, [](const Annotation& object) { return object.box.isEmpty(); }));
    }
    plan.addNote(clippedCount, "box", "boxes", "partly outside the image, and clipped to it");
    plan.addNote(droppedCount, "box", "boxes", "empty or entirely outside the image, and dropped");
}

void adaptToFormat(ExportPlan& plan, LabelFormat format) {
    const FormatTraits& traits = getTraits(format);
    const std::string name = traits.name;
    const auto isPolygon = [](const Annotation& object) { return !object.polygon.empty(); };
    const auto countLines = [&](const ExportItem& item) {
        return std::ranges::count_if(item.record->nonBoxShapes, std::not_fn(isPolygon));
    };
    plan.addNote(sumOf(plan.items, 0L, countLines), "line, point or ignore region", "lines, points or ignore regions",
                 "dropped");
    if (!traits.supportsPolygons) {
        plan.addNote(countObjects(plan, isPolygon), "polygon", "polygons", "replaced by the bounding box");
        for (Annotation& object : plan.items | std::views::transform(&ExportItem::objects) | std::views::join) {
            object.polygon.clear();
        }
    }
    if (format == LabelFormat::Yolo) {
        clipToImages(plan);
    }
    const auto hasLostAllObjects = [](const ExportItem& item) {
        return item.objects.empty() && !(item.record->objects.empty() && item.record->nonBoxShapes.empty());
    };
    plan.addNote(static_cast<long>(std::erase_if(plan.items, hasLostAllObjects)), "image", "images",
                 "left out, because no object remains and it would count as background");

    const auto isFractional = [](const Annotation& object) { return object.box != object.box.rounded(); };
    const auto countItems = [&](const auto& predicate) { return std::ranges::count_if(plan.items, predicate); };
    plan.addNote(traits.supportsDifficult ? 0 : countObjects(plan, &Annotation::isDifficult), "difficult box",
                 "difficult boxes", name + " has no difficult flag; exported as regular");
    plan.addNote(traits.supportsCrowds ? 0 : countObjects(plan, &Annotation::isCrowd), "crowd box", "crowd boxes",
                 name + " has no crowd flag; exported as " + (traits.supportsDifficult ? "difficult" : "regular"));
    plan.addNote(traits.hasIntegerCoordinates ? countObjects(plan, isFractional) : 0, "box", "boxes",
                 "rounded to integer coordinates");
    plan.addNote(traits.supportsEmptyImages ? 0
                                            : countItems([](const ExportItem& item) { return item.objects.empty(); }),
                 "image without boxes", "images without boxes", name + " cannot represent them");
    plan.addNote(countItems([](const ExportItem& item) { return item.record->isMissing; }), "image", "images",
                 "not found; labels exported anyway");
    const bool doReadersAgree = format == LabelFormat::Yolo || format == LabelFormat::Labelme ||
                                format == LabelFormat::Imglab || format == LabelFormat::Cvat;
    plan.addNote(
        doReadersAgree ? 0 : countItems([](const ExportItem& item) { return item.exifOrientation != Orientation(); }),
        "image with an EXIF orientation", "images with an EXIF orientation",
        "the boxes refer to the upright image, so the reader must apply it");
}

std::string formatSplitCounts(const ExportPlan& plan) {
    std::vector<std::string> parts;
    for (const Split split : {Split::Train, Split::Validation, Split::Test, Split::Unused}) {
        if (const auto count = std::ranges::count(plan.items, split, &ExportItem::split); count > 0) {
            parts.push_back(std::format("{} {}", count, getSplitName(split)));
        }
    }
    return joinStrings(parts, ", ");
}

void assignSplits(ExportPlan& plan, const Dataset& dataset, const ExportRequest& request) {
    const auto hasItems = [&](Split split) { return std::ranges::contains(plan.items, split, &ExportItem::split); };
    std::vector<std::string>& notes = plan.report.warnings;
    // Held-out images are never moved to the training split, even if that is empty.
    plan.hasSplit = hasItems(Split::Validation) || hasItems(Split::Test);
    if (plan.hasSplit) {
        notes.push_back("the split from " + dataset.splitSource + " is kept" +
                        (request.splitRatios ? " instead of the requested one: " : ": ") + formatSplitCounts(plan));
        return;
    }
    const bool isRequested = request.splitRatios || request.format == LabelFormat::Yolo;
    plan.hasSplit = isRequested || hasItems(Split::Unused);
    if (isRequested) {
        const SplitRatios ratios = request.splitRatios.value_or(SplitRatios());
        const std::vector<int> members =
            filterIndices(sizeOf(plan.items), [&](int i) { return plan.items[i].split == Split::Train; });
        auto splitItems = mapToVector(members, [&](int i) {
            return SplitItem{plan.items[i].record->name, mapToVector(plan.items[i].objects, &Annotation::label)};
        });
        const std::string error = assignRecordedSplit(splitItems, dataset.root, ratios, request.seed);
        for (const auto& [i, splitItem] : std::views::zip(members, splitItems)) {
            plan.items[i].split = splitItem.split.value_or(Split::Train);
        }
        notes.push_back(std::format("split {} with seed {}: {}; {}", ratios.toString(), request.seed,
                                    formatSplitCounts(plan),
                                    error.empty() ? "recorded in .partscope/splits.json, so that later exports keep it"
                                                  : "adding images may change it, because " + error));
    }
}

void numberClasses(ExportPlan& plan, const Dataset& dataset, LabelFormat format) {
    using enum ClassIds::Scheme;
    std::vector<std::string> names = dataset.classes;
    for (const ExportItem& item : plan.holdsProposals ? plan.items : std::vector<ExportItem>()) {
        names.append_range(item.objects | std::views::transform(&Annotation::label));
    }
    plan.classIds = dataset.classIds.convert(names, format == LabelFormat::Coco ? Coco : Yolo);
    std::map<std::int64_t, std::string> nameById;
    std::vector<std::string> changes;
    for (const auto& [name, id] : plan.classIds.byName) {
        nameById[id] = name;
    }
    for (const auto& [id, name] : nameById) {
        plan.classes.resize(plan.classIds.scheme == Yolo && getTraits(format).hasFilePerImage ? id
                                                                                              : sizeOf(plan.classes));
        plan.classes.push_back(name);
        if (const auto original = dataset.classIds.byName.find(name);
            original != dataset.classIds.byName.end() && original->second != id) {
            changes.push_back(std::format(R"("{}" {} to {})", name, original->second, id));
        }
    }
    const int changeCount = sizeOf(changes);
    truncate(changes, 5);
    if (format == LabelFormat::Coco || format == LabelFormat::Yolo) {
        plan.addNote(changeCount, "class id", "class ids",
                     std::string("renumbered, because ") +
                         (format == LabelFormat::Coco ? "COCO ids start at 1: " : "YOLO ids are consecutive from 0: ") +
                         joinStrings(changes, ", ") + (changeCount > 5 ? ", …" : ""));
    } else if (dataset.classIds.scheme != None) {
        plan.report.warnings.push_back(std::string(getTraits(format).name) + " stores class names, not ids" +
                                       (getTraits(format).hasFilePerImage ? "; classes.txt keeps their order" : ""));
    }
}

} // namespace

void ExportPlan::addNote(long count, const char* singular, const char* plural, const std::string& consequence) {
    if (count > 0) {
        report.warnings.push_back(formatCount(count, singular, plural) + ": " + consequence);
    }
}

ExportPlan planExport(const Dataset& dataset, const ExportRequest& request) {
    ExportPlan plan;
    selectItems(plan, dataset);
    adaptToFormat(plan, request.format);
    if (plan.items.empty()) {
        std::vector<std::string> causes = dataset.errors;
        causes.append_range(plan.report.errors);
        causes.append_range(plan.report.warnings);
        throw Error(dataset.root.string() + ": no labels to export" +
                    (causes.empty() ? "" : " (" + causes.front() + ")"));
    }
    if (!request.isPrelabelling && !plan.holdsProposals) {
        assignSplits(plan, dataset, request);
    }
    numberClasses(plan, dataset, request.format);
    plan.report.imageCount = sizeOf(plan.items);
    plan.report.boxCount = sumOf(plan.items, 0, [](const ExportItem& item) { return sizeOf(item.objects); });
    return plan;
}

} // namespace partscope
