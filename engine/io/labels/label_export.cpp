#include "engine/io/labels/label_export.h"

#include "engine/core/error.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/data/image_files.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/export_layout.h"
#include "engine/io/labels/journal.h"
#include "engine/io/labels/paths.h"

namespace partscope {

namespace fs = std::filesystem;
namespace {

QByteArray readImageCopy(const fs::path& source, const fs::path& destination) {
    const bool isConverted = destination.extension() == ".png" && destination.extension() != source.extension();
    return isConverted ? QByteArray::fromStdString(encodeImage(readImage(source), "png")) : readFile(source);
}

/// Throws Error if `files` would replace anything that they must not, and removes the files that already exist
/// unchanged.
void checkExistingFiles(ExportFiles& files, const Dataset& dataset, const ExportRequest& request) {
    std::set<fs::path> inputs;
    std::erase_if(files.contents, [&](const auto& entry) {
        const auto& [file, bytes] = entry;
        if (!fs::exists(file)) {
            return false;
        }
        const bool isAuxiliary = getTraits(request.format).hasFilePerImage ? file.filename() == "classes.txt"
                                                                           : file != normalisePath(request.outputPath);
        if (isAuxiliary && readFile(file) == bytes) {
            return true;
        }
        if (inputs.empty()) {
            inputs.insert_range(
                mapToVector(dataset.inputFiles, [](const fs::path& input) { return fs::weakly_canonical(input); }));
        }
        if (isImageFile(file) || inputs.contains(fs::canonical(file))) {
            throw Error(file.string() + ": the file is " +
                        (isImageFile(file) ? "an image" : "an input of this export") +
                        ", so nothing was written; choose another output path");
        }
        if (!request.shouldOverwrite) {
            throw Error(file.string() + ": the file exists, so nothing was written; use --force to overwrite it");
        }
        return false;
    });
    for (const fs::path& file : files.excludedFiles) {
        if (fs::exists(file) && !files.contents.contains(file)) {
            throw Error(file.string() + ": this file of an earlier export contradicts the new split, so nothing was "
                                        "written; remove it, or choose another output path");
        }
    }
    // Existing images are never overwritten, even with `shouldOverwrite`.
    std::erase_if(files.imageCopies, [](const auto& entry) {
        const auto& [destination, source] = entry;
        if (fs::exists(destination) && !fs::equivalent(destination, source) &&
            readFile(destination) != readImageCopy(source, destination)) {
            throw Error(destination.string() + ": a different image with this name exists, so nothing was written");
        }
        return fs::exists(destination);
    });
}

} // namespace

ExportReport exportLabels(const Dataset& dataset, const ExportRequest& request) {
    ExportPlan plan = planExport(dataset, request);
    ExportFiles files = layOutExport(dataset, plan, request);
    checkExistingFiles(files, dataset, request);
    const fs::path output = normalisePath(request.outputPath);
    const fs::path directory = getTraits(request.format).hasFilePerImage ? output : output.parent_path();
    if (request.shouldCopyImages && isInside(directory, dataset.root) && !fs::exists(directory)) {
        writeFile(directory / kExportMarkerName,
                  "Partscope skips this directory when it opens the dataset that contains it.\n");
    }
    if (plan.holdsProposals || request.isPrelabelling) {
        // Write the proposal markers first, so that the labels never exist without them.
        markAsProposals(directory, mapToVector(plan.items, [](const ExportItem& item) {
                            return computeLabelFingerprint({.path = item.record->path, .objects = item.objects});
                        }));
    }
    for (const auto& [file, bytes] : files.contents) {
        writeFile(file, bytes);
    }
    for (const auto& [destination, source] : files.imageCopies) {
        const auto bytes = tryInvoke([&] { return readImageCopy(source, destination); });
        bytes ? writeFile(destination, *bytes) : plan.report.errors.push_back(bytes.error());
    }
    return plan.report;
}

} // namespace partscope
