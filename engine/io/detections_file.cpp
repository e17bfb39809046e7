#include "engine/io/detections_file.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/coco.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/formats/yolo.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/image_index.h"
#include "engine/io/labels/manifest.h"
#include "engine/io/labels/paths.h"
#include "engine/io/limits.h"
#include "engine/io/text_file.h"

#include <format>
#include <unordered_set>

namespace partscope {

namespace fs = std::filesystem;
namespace {

struct DetectionEntries {
    LabelFile labels;
    /// The id scheme of the labels, if they are numbers rather than names.
    ClassIds::Scheme scheme = ClassIds::Scheme::None;
};

DetectionEntries readYoloPredictions(const fs::path& path, const std::string& encoding, int keypointValueCount) {
    DetectionEntries result{.scheme = ClassIds::Scheme::Yolo};
    const fs::path directory = fs::is_directory(path) ? path : path.parent_path();
    // Ultralytics writes them to labels/, beside its plots and settings.
    const fs::path labelDirectory = fs::is_directory(directory / "labels") ? directory / "labels" : directory;
    for (const fs::path& file : listFilesRecursively(labelDirectory, result.labels.warnings)) {
        if (isOneOf(file.extension(), {".txt"}) && !isManifestOrClassList(file)) {
            const auto readRows = [&](const QByteArray& text) {
                return readYolo(text, keypointValueCount).entries.front();
            };
            LabelEntry& entry = result.labels.entries.emplace_back(parseTextFile(file, encoding, readRows));
            entry.image = file.lexically_relative(labelDirectory).replace_extension().generic_string();
        }
    }
    if (result.labels.entries.empty()) {
        throw Error(path.string() + ": no YOLO prediction files (*.txt) in this directory");
    }
    return result;
}

DetectionEntries readDetections(const fs::path& path, const std::string& encoding, int keypointValueCount) {
    if (fs::is_directory(path) || (isOneOf(path.extension(), {".txt"}) && detectFormat(".txt", readFile(path, 4096)) &&
                                   !detectFormat(".csv", readFile(path, 4096)))) {
        return readYoloPredictions(path, encoding, keypointValueCount);
    }
    requireSizeWithin(path, kMaxLabelFileMegabytes);
    return parseTextFile(path, encoding, [&](const QByteArray& text) -> DetectionEntries {
        if (!isOneOf(path.extension(), {".json"})) {
            return {getTraits(LabelFormat::Csv).read(text)};
        }
        if (isCocoResults(text)) {
            return {readCocoResults(text), ClassIds::Scheme::Coco};
        }
        if (detectFormat(".json", text) != LabelFormat::Coco) {
            throw Error("neither COCO results nor COCO annotations with scores");
        }
        return {getTraits(LabelFormat::Coco).read(text)};
    });
}

/// Replaces numeric labels with class names. A dataset without COCO ids is numbered as `convert` would number it.
void resolveClassIds(DetectionEntries& detections, const BoxData& dataset) {
    const auto objects = detections.labels.entries | std::views::transform(&LabelEntry::objects) | std::views::join;
    ClassIds::Scheme scheme = detections.scheme;
    if (scheme == ClassIds::Scheme::Coco && dataset.classIds.scheme != scheme) {
        // Ultralytics has written both 0-based and 1-based category ids.
        const auto hasId = [&](int id) {
            return std::ranges::contains(objects, std::to_string(id), &Annotation::label);
        };
        scheme = hasId(0) ? ClassIds::Scheme::Yolo : scheme;
        if (!hasId(0) && !hasId(sizeOf(dataset.classIds.convert(dataset.classes, scheme).byName)) &&
            !std::ranges::empty(detections.labels.entries)) {
            detections.labels.warnings.emplace_back(
                "the dataset has no COCO ids, so category 1 is assumed to be its first class");
        }
    }
    std::map<std::string, std::string> nameById;
    for (const auto& [name, id] : dataset.classIds.convert(dataset.classes, scheme).byName) {
        nameById[std::to_string(id)] = name;
    }
    for (Annotation& object : objects) {
        object.label = nameById.try_emplace(object.label, "class " + object.label).first->second;
    }
}

/// COCO results without a file_name name images by id. For a dataset without ids, the id is the image's stem, without
/// leading zeros if numeric.
void resolveImageIds(std::vector<LabelEntry>& entries, const std::vector<AnnotatedImage>& images) {
    std::map<std::string, std::string> pathById;
    for (const AnnotatedImage& image : images) {
        std::string id = image.id.empty() ? image.path.stem().string() : image.id;
        const std::string reference = image.id.empty() ? id : image.path.string();
        pathById.try_emplace(id, reference);
        pathById.try_emplace(id.erase(0, std::min(id.find_first_not_of('0'), id.size() - 1)), reference);
    }
    for (LabelEntry& entry : entries) {
        const auto it = pathById.find(entry.id);
        if (entry.image.empty()) {
            entry.image = it == pathById.end() ? "image id " + entry.id : it->second;
        }
    }
}

/// Returns for each entry an index into `images`, or -1. A name that matches one of the dataset's other images is not
/// evaluated, unless it also matches an evaluated image equally well.
std::vector<int> findImages(const std::vector<LabelEntry>& entries, const std::vector<AnnotatedImage>& images,
                            const BoxData& dataset, const fs::path& file) {
    const auto normalise = [](const fs::path& path) { return normalisePath(path); };
    const std::vector<fs::path> evaluatedPaths =
        mapToVector(images | std::views::transform(&AnnotatedImage::path), normalise);
    std::unordered_set<fs::path> otherPaths(std::from_range, dataset.unusedImages);
    for (const auto* split : {&dataset.train, &dataset.heldOut}) {
        otherPaths.insert_range(mapToVector(*split | std::views::transform(&AnnotatedImage::path), normalise));
    }
    std::ranges::for_each(evaluatedPaths, [&](const fs::path& path) { otherPaths.erase(path); });
    std::vector<fs::path> allPaths = evaluatedPaths;
    allPaths.append_range(otherPaths);

    const fs::path root = normalisePath(dataset.root);
    const DirectorySplits splits(listRelativeDirectories(root, allPaths));
    const ImageIndex::Query query{file.parent_path(), mapToVector(entries, &LabelEntry::image)};
    const ImageIndex evaluatedIndex(root, evaluatedPaths, splits);
    const auto evaluatedMatches = evaluatedIndex.matchReferences(query);
    const auto allMatches =
        otherPaths.empty() ? evaluatedMatches : ImageIndex(root, allPaths, splits).matchReferences(query);
    return mapIndices(sizeOf(entries), [&](int e) {
        const bool isBareName = !parseReference(entries[e].image).has_parent_path();
        const ImageIndex::Match& match =
            allMatches[e].candidates.size() > 1 ||
                    (isBareName && evaluatedMatches[e].nameScore >= allMatches[e].nameScore)
                ? evaluatedMatches[e]
                : allMatches[e];
        if (match.candidates.size() > 1) {
            throw Error(std::format(R"({}: "{}" matches several images: {})", file.string(), entries[e].image,
                                    evaluatedIndex.formatCandidates(match)));
        }
        return match.isUnique() && match.candidates[0] < sizeOf(images) ? match.candidates[0] : -1;
    });
}

} // namespace

DetectorEvaluation evaluateDetectionsFile(const fs::path& path, const BoxData& dataset,
                                          std::optional<Protocol> protocol, const std::string& encoding) {
    const std::vector<AnnotatedImage> images = dataset.selectEvaluationImages();
    DetectionEntries detections = readDetections(normalisePath(path), encoding, dataset.keypointValueCount);
    std::vector<LabelEntry>& entries = detections.labels.entries;
    if (detections.scheme != ClassIds::Scheme::None) {
        resolveClassIds(detections, dataset);
    }
    if (detections.scheme == ClassIds::Scheme::Coco) {
        resolveImageIds(entries, images);
    }

    std::vector<std::string> classes = dataset.classes;
    auto scoredImages = mapToVector(
        images, [](const AnnotatedImage& image) { return ScoredImage{image.objects, {}, image.name, image.path}; });
    std::vector<std::string> unknownImages;
    const std::vector<int> imageIndices = findImages(entries, images, dataset, normalisePath(path));
    for (const auto& [entry, i] : std::views::zip(entries, imageIndices)) {
        if (i < 0) {
            unknownImages.push_back(entry.image);
            continue;
        }
        const Size size = entry.isNormalised && images[i].size.isEmpty() ? readImageHeader(images[i].path).uprightSize()
                                                                         : images[i].size;
        for (const Annotation& object : std::array{entry.objects, entry.nonBoxShapes} | std::views::join) {
            if (!object.score) {
                throw Error(std::format(
                    "{}: a detection in {} has no score{}", path.string(), entry.image,
                    detections.scheme == ClassIds::Scheme::Yolo ? "; Ultralytics writes it with save_conf=True" : ""));
            }
            classes.insert(classes.end(), findNameIndex(classes, object.label) < 0 ? 1 : 0, object.label);
            scoredImages[i].detections.push_back(
                {findNameIndex(classes, object.label), *object.score,
                 entry.isNormalised ? toPixelBox(object.box, size) : roundBox(object.box)});
        }
    }
    std::vector<std::string>& warnings = detections.labels.warnings;
    if (!unknownImages.empty()) {
        warnings.push_back(formatCount(sizeOf(unknownImages), "image") + ", such as \"" + unknownImages.front() +
                           "\", not in the evaluation set");
        if (unknownImages.size() == entries.size()) {
            throw Error(path.string() + ": " + warnings.back());
        }
    }
    if (sizeOf(classes) > sizeOf(dataset.classes)) {
        warnings.push_back("the dataset has no class " +
                           joinStrings({classes.begin() + sizeOf(dataset.classes), classes.end()}, ", "));
    }
    DetectorEvaluation evaluation(classes, std::move(scoredImages), protocol.value_or(getDefaultProtocol(dataset)));
    evaluation.warnings =
        mapToVector(warnings, [&](const std::string& warning) { return path.string() + ": " + warning; });
    return evaluation;
}

bool isDetectionsFile(const fs::path& file) {
    const auto isUnscoredOrOne = [](const Annotation& object) { return object.score.value_or(1) == 1; };
    return tryInvoke([&] {
               const DetectionEntries detections = readDetections(file, {}, 0);
               const auto objects =
                   detections.labels.entries | std::views::transform(&LabelEntry::objects) | std::views::join;
               return detections.scheme == ClassIds::Scheme::Coco || !std::ranges::all_of(objects, isUnscoredOrOne);
           })
        .value_or(false);
}

} // namespace partscope
