#include "engine/io/labels/uiuc.h"

#include "engine/data/image_files.h"
#include "engine/io/files.h"
#include "engine/io/text_file.h"

#include <QRegularExpression>

#include <map>

namespace partscope {
namespace fs = std::filesystem;
namespace {

/// Each line has the form "3: (top,left) (top,left)", optionally with the width as a third value.
std::map<std::string, Annotations> readLocations(const QByteArray& bytes) {
    static const QRegularExpression locationPattern(R"(\(\s*(-?\d+)\s*,\s*(-?\d+)\s*(?:,\s*(\d+)\s*)?\))");
    std::map<std::string, Annotations> carsByImage;
    for (const QString& line : splitLines(bytes).filter(":")) {
        Annotations& imageCars = carsByImage["test-" + line.section(':', 0, 0).trimmed().toStdString()];
        for (const auto& match : locationPattern.globalMatch(line)) {
            const double width = match.hasCaptured(3) ? match.captured(3).toDouble() : 100;
            imageCars.push_back({"car", Box{0, 0, width, 0.4 * width}.translated(match.captured(2).toDouble(),
                                                                                 match.captured(1).toDouble())});
        }
    }
    return carsByImage;
}

void addDirectory(Dataset& dataset, const char* directory, const char* locationsFile, Split split) {
    auto carsByImage = split == Split::Train ? std::map<std::string, Annotations>()
                                             : parseTextFile(dataset.root / locationsFile, {}, readLocations);
    for (const fs::path& image : listImagesRecursively(dataset.root / directory, dataset.warnings)) {
        const std::string stem = image.stem().string();
        AnnotationRecord record{.path = image,
                                .name = image.lexically_relative(dataset.root).generic_string(),
                                .size = readImageHeader(image).uprightSize(),
                                .split = split};
        if (stem.starts_with("pos-")) {
            carsByImage[stem].push_back({"car", Box::fromSize(record.size)});
        }
        if (stem.starts_with("neg-") || carsByImage.contains(stem)) {
            record.objects = carsByImage[stem];
            record.reviewStatus = ReviewStatus::Reviewed;
        }
        dataset.records.push_back(std::move(record));
    }
}

} // namespace

std::optional<Dataset> openUiuc(const fs::path& path) {
    const auto isDatasetRoot = [](const fs::path& directory) {
        std::error_code errorCode;
        return fs::is_directory(directory / "TrainImages", errorCode) &&
               fs::exists(directory / "TrainImages/pos-0.pgm", errorCode);
    };
    const bool isFullDataset = isDatasetRoot(path);
    if (!isFullDataset && !isDatasetRoot(path.parent_path())) {
        return std::nullopt;
    }
    Dataset dataset{.root = isFullDataset ? path : path.parent_path(), .classes = {"car"}, .isUiuc = true};
    const fs::path fileName = path.filename();
    if (fileName == "TestImages" || fileName == "trueLocations.txt") {
        addDirectory(dataset, "TestImages", "trueLocations.txt", Split::Test);
    }
    if (fileName == "TestImages_Scale" || fileName == "trueLocations_Scale.txt" ||
        (isFullDataset && fs::exists(path / "trueLocations_Scale.txt") && fs::exists(path / "TestImages_Scale"))) {
        addDirectory(dataset, "TestImages_Scale", "trueLocations_Scale.txt", Split::Test);
    }
    if (fileName == "TrainImages" || isFullDataset) {
        addDirectory(dataset, "TrainImages", "", Split::Train);
    }

    dataset.splitSource = "the UIUC layout";
    return dataset.records.empty() ? std::nullopt : std::optional(dataset);
}

} // namespace partscope
