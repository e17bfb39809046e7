#include "engine/io/labels/label_placement.h"

#include "engine/core/sequences.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/paths.h"

namespace partscope {
namespace fs = std::filesystem;
namespace {

bool isEditable(const AnnotationRecord& record) {
    return record.source && getTraits(record.source->format).isEditable;
}

/// a.jpg and a.png would both map to a.xml.
bool hasDuplicateStem(const Dataset& dataset, const AnnotationRecord& record) {
    const std::string stem = fs::path(record.name).replace_extension().generic_string();
    const auto hasStem = [&](const AnnotationRecord& other) {
        return other.name.starts_with(stem) && fs::path(other.name).replace_extension() == stem;
    };
    return std::ranges::count_if(dataset.records, hasStem) > 1;
}

/// The labelled record whose layout a new label file for `record` should follow, or null.
const AnnotationRecord* findLayoutExample(const Dataset& dataset, const AnnotationRecord& record, LabelFormat format) {
    const fs::path directory = record.path.parent_path();
    const AnnotationRecord* best = nullptr;
    std::pair<bool, bool> bestScore;
    for (const AnnotationRecord& other : dataset.records) {
        if (other.source && other.source->format == format && !other.isMissing) {
            const std::pair score(other.split == record.split, other.path.parent_path() == directory);
            if (best == nullptr || score > bestScore) {
                std::tie(best, bestScore) = std::pair(&other, score);
            }
            if (score.first && score.second) {
                break;
            }
        }
    }
    return best;
}

/// If the label directory of `example` differs from its image directory in one component, as labels/train does from
/// images/train, applies that substitution to `directory`. Otherwise returns an empty path.
fs::path mirrorDirectory(const fs::path& directory, const fs::path& exampleImages, const fs::path& exampleLabels) {
    const auto [imageName, labelName] = std::ranges::mismatch(exampleImages, exampleLabels);
    if (imageName == exampleImages.end() || labelName == exampleLabels.end() ||
        !std::equal(std::next(imageName), exampleImages.end(), std::next(labelName), exampleLabels.end())) {
        return {};
    }
    std::vector<fs::path> components(std::from_range, directory);
    const auto match = std::ranges::find_last(components, *imageName);
    if (match.empty()) {
        return {};
    }
    match.front() = *labelName;
    return std::ranges::fold_left(components, fs::path(), std::divides());
}

fs::path selectSidecarDirectory(const Dataset& dataset, const DatasetSettings& settings, const AnnotationRecord& record,
                                LabelFormat format, const AnnotationRecord* example) {
    const fs::path directory = record.path.parent_path();
    if (example != nullptr && example->source) {
        const fs::path labelDirectory = example->source->file.parent_path();
        const fs::path mirrored = example->path.parent_path() == directory
                                      ? labelDirectory
                                      : mirrorDirectory(directory, example->path.parent_path(), labelDirectory);
        if (!mirrored.empty()) {
            return mirrored;
        }
    }
    if (!settings.labelDirectory.empty()) {
        return (settings.labelDirectory / record.name).parent_path();
    }
    const fs::path yoloDirectory =
        format == LabelFormat::Yolo && example == nullptr ? toYoloLabelDirectory(directory) : "";
    return !yoloDirectory.empty() && (isInside(yoloDirectory, dataset.root) || !dataset.manifest.empty())
               ? yoloDirectory
               : directory;
}

} // namespace

std::optional<LabelFormat> selectNewLabelFormat(const Dataset& dataset, const DatasetSettings& settings) {
    std::vector<int> formatCounts(listLabelFormats().size());
    for (const AnnotationRecord& record : dataset.records) {
        if (record.source && isEditable(record)) {
            ++formatCounts[static_cast<int>(record.source->format)];
        }
    }
    if (formatCounts[argmax(formatCounts)] > 0) {
        return static_cast<LabelFormat>(argmax(formatCounts));
    }
    if (!dataset.manifest.empty()) {
        return LabelFormat::Yolo;
    }
    return settings.format && getTraits(*settings.format).isEditable ? settings.format : std::nullopt;
}

LabelSource resolveEditableSource(const Dataset& dataset, const DatasetSettings& settings,
                                  const AnnotationRecord& record) {
    if (record.source && isEditable(record)) {
        return *record.source;
    }
    const LabelFormat format = selectNewLabelFormat(dataset, settings).value_or(LabelFormat::Voc);
    const fs::path baseDirectory = settings.labelDirectory.empty() ? dataset.root : settings.labelDirectory;
    LabelSource source{.format = format,
                       .file = baseDirectory / kNewCocoFileName,
                       .imageName = record.name,
                       .classListPath =
                           dataset.classListPath.empty() ? baseDirectory / "classes.txt" : dataset.classListPath};
    const AnnotationRecord* example = findLayoutExample(dataset, record, format);
    if (example != nullptr && example->source) {
        const LabelSource& layout = *example->source;
        source = {format,         layout.file,        record.name,         {}, layout.signature, {},
                  layout.dialect, layout.yoloDialect, layout.classListPath};
        // Names in the file are relative to the same directory as the example's.
        source.imageName = (parseReference(layout.imageName).parent_path() /
                            record.path.lexically_relative(example->path.parent_path()))
                               .lexically_normal()
                               .generic_string();
    }
    source.replacesImport = record.source.has_value();
    if (getTraits(format).hasFilePerImage) {
        const fs::path directory = selectSidecarDirectory(dataset, settings, record, format, example);
        source.file = directory / (hasDuplicateStem(dataset, record) ? record.path.filename() : record.path.stem()) +=
            getTraits(format).extension;
        source.imageName =
            format == LabelFormat::Labelme ? record.path.lexically_relative(directory).generic_string() : record.name;
        source.signature = {};
    }
    return source;
}

} // namespace partscope
