#include "engine/data/detection_dataset.h"

#include "engine/core/error.h"
#include "engine/core/fingerprint.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"

#include <format>

namespace partscope {

std::vector<AnnotatedImage> BoxData::selectEvaluationImages() const {
    auto images = filterToVector(heldOut.empty() ? train : heldOut, &AnnotatedImage::isFullyLabelled);
    if (images.empty()) {
        throw Error(root.string() + ": no labelled images to evaluate on");
    }
    // Comparing the length first orders non-negative integers numerically.
    std::ranges::stable_sort(images, {}, [](const AnnotatedImage& image) {
        const bool isNumeric = image.id.find_first_not_of("0123456789") == std::string::npos;
        return std::pair(isNumeric ? image.id.size() : std::string::npos, std::string_view(image.id));
    });
    return images;
}

ClassIds ClassIds::convert(const std::vector<std::string>& classes, Scheme targetScheme) const {
    ClassIds result{targetScheme};
    const std::int64_t firstId = targetScheme == Scheme::Coco ? 1 : 0;
    std::int64_t nextId = firstId;
    if (scheme == targetScheme || scheme == Scheme::Yolo) {
        for (const auto& [name, id] : byName) {
            const std::int64_t newId = result.byName[name] = scheme == targetScheme ? id : id + firstId;
            // Ids of 2^62 or more are skipped, so that incrementing cannot overflow.
            nextId = newId < std::int64_t{1} << 62 ? std::max(nextId, newId + 1) : nextId;
        }
    }
    for (const std::string& name : classes) {
        nextId += result.byName.try_emplace(name, nextId).second ? 1 : 0;
    }
    return result;
}

void createHoldoutSplit(BoxData& data, float fraction, std::uint64_t seed) {
    if (!data.heldOut.empty()) {
        return;
    }
    std::ranges::stable_sort(data.train, {}, [&](const AnnotatedImage& image) {
        return std::pair(!image.isFullyLabelled, computeFingerprint("holdout", seed, image.name));
    });
    const auto labelledCount = std::ranges::count_if(data.train, &AnnotatedImage::isFullyLabelled);
    const auto holdoutEnd =
        data.train.begin() + std::clamp(std::lround(fraction * labelledCount), 0L, std::max(0L, labelledCount - 1));
    data.heldOut.assign(data.train.begin(), holdoutEnd);
    data.train.erase(data.train.begin(), holdoutEnd);
    std::ranges::sort(data.train, {}, &AnnotatedImage::name);
    std::ranges::sort(data.heldOut, {}, &AnnotatedImage::name);
}

void filterClasses(BoxData& data, const std::vector<std::string>& names) {
    std::vector<std::string> selectedClasses;
    for (const std::string& name : names) {
        const int classIndex = findNameIndex(data.classes, name);
        if (classIndex < 0) {
            throw OptionError("the dataset has no class \"" + name + "\"; its classes are " +
                              joinStrings(data.classes, ", "));
        }
        selectedClasses.push_back(data.classes[classIndex]);
    }
    const auto isExcluded = [&](const std::string& name) { return !std::ranges::contains(selectedClasses, name); };
    std::erase_if(data.classes, isExcluded);
    for (auto* subset : {&data.train, &data.heldOut}) {
        for (AnnotatedImage& image : *subset) {
            std::erase_if(image.objects, [&](const Annotation& object) { return isExcluded(object.label); });
        }
    }
}

std::string validateBox(const Box& box, Size imageSize) {
    if (box.isEmpty()) {
        return "area is 0";
    }
    if (computeIntersectionOverArea(box, Box::fromSize(imageSize)) < 0.5) {
        return std::format("more than half lies outside the image of size {} x {}", imageSize.width, imageSize.height);
    }
    if (std::min(box.width(), box.height()) < 4) {
        return "width or height is less than 4 pixels";
    }
    return std::max(box.aspect(), 1 / box.aspect()) > 20 ? "aspect ratio exceeds 20:1" : "";
}

std::string describeBox(const Annotation& object) {
    const auto [x0, y0, x1, y1] = object.box;
    return std::format(R"(the "{}" box at {:.0f},{:.0f} to {:.0f},{:.0f})", object.label, x0, y0, x1, y1);
}

} // namespace partscope
