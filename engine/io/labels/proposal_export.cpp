#include "engine/io/labels/proposal_export.h"

#include "engine/annotation/prelabelling.h"
#include "engine/core/error.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/image_file.h"
#include "engine/io/labels/manifest.h"
#include "engine/io/labels/paths.h"

namespace partscope {

namespace fs = std::filesystem;

namespace {

/// New YOLO files take their class IDs from the existing class list, which must contain every class of the model.
void useExistingClassList(Dataset& dataset, const ExportRequest& request) {
    for (const char* name : {"data.yaml", "classes.txt"}) {
        if (const fs::path listPath = request.outputPath / name;
            request.format == LabelFormat::Yolo && fs::exists(listPath)) {
            const std::vector<std::string> existingClasses = readClassFile(listPath);
            for (const std::string& className : dataset.classes) {
                if (!std::ranges::contains(existingClasses, className)) {
                    throw Error(listPath.string() + ": missing the model's class \"" + className +
                                "\"; append it to this file");
                }
            }
            for (const auto& [id, existingName] : std::views::enumerate(existingClasses)) {
                dataset.classIds.byName.try_emplace(existingName, id);
            }
            dataset.classIds.scheme = ClassIds::Scheme::Yolo;

            return;
        }
    }
}

} // namespace

ProposalReport exportProposals(const Detector& detector, const LabelSearch& search, ExportRequest request,
                               const Workers& workers, Observer& observer) {
    const bool isFilePerImage = getTraits(request.format).hasFilePerImage;
    if (!isFilePerImage && fs::exists(request.outputPath)) {
        throw Error(request.outputPath.string() + ": the file already exists, and labels are never overwritten");
    }
    Dataset dataset = openLabels(search, workers);
    const auto skippedCount = static_cast<int>(std::erase_if(dataset.records, [&](const AnnotationRecord& record) {
        return record.source || record.reviewStatus != ReviewStatus::Unlabelled ||
               fs::exists(getLabelOutputPath(record.name, request));
    }));
    request.isPrelabelling = true;
    dataset.classes = detector.model().classes;
    dataset.classIds = {};
    useExistingClassList(dataset, request);

    const auto images = prelabelImages(detector, mapToVector(dataset.records, &AnnotationRecord::toAnnotatedImage),
                                       readImage, workers, observer);
    // `images` is a subsequence of the records.
    std::vector<AnnotationRecord> records;
    for (auto record = dataset.records.begin(); const AnnotatedImage& image : images) {
        record = std::ranges::find(record, dataset.records.end(), image.path, &AnnotationRecord::path);
        std::tie(record->size, record->objects, record->reviewStatus) =
            std::tuple(image.size, image.objects, ReviewStatus::Reviewed);
        records.push_back(*record);
    }
    dataset.records = std::move(records);
    const fs::path labelDirectory =
        normalisePath(isFilePerImage ? request.outputPath : fs::absolute(request.outputPath).parent_path());
    if (dataset.records.empty()) {
        return {{}, skippedCount, labelDirectory};
    }

    return {exportLabels(dataset, request), skippedCount, labelDirectory};
}

} // namespace partscope
