#include "app/gui/routing.h"

#include "app/lessons/lesson.h"
#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/classification_dataset.h"
#include "engine/io/detections_file.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/label_set.h"
#include "engine/io/labels/uiuc.h"
#include "engine/io/model_container.h"

namespace partscope {
namespace fs = std::filesystem;
namespace {

/// Stops after 20 images, to avoid listing a large directory in full.
bool isFlatImageDirectory(const fs::path& directory) {
    int remainingCount = 20;
    std::error_code errorCode;
    for (auto entry = fs::directory_iterator(directory, errorCode);
         remainingCount > 0 && entry != fs::directory_iterator(); entry.increment(errorCode)) {
        remainingCount -= isImageFile(entry->path()) ? 1 : 0;
    }
    return remainingCount == 0;
}

PageKind selectPageForDirectory(const fs::path& directory, PageKind currentPage) {
    const PageKind boxPage = currentPage == PageKind::Detect ? PageKind::Detect : PageKind::Annotate;
    if (isFlatImageDirectory(directory)) {
        return boxPage;
    }
    if (hasBoxLabels(directory)) {
        const auto names =
            mapToVector(listEntries(directory), [](const fs::path& entry) { return entry.filename().string(); });
        return !findSplitNames(names).empty() || openUiuc(directory) ? PageKind::Detect : boxPage;
    }
    const auto classCount = tryInvoke([&] { return openClassFolders(directory).classes.size(); });
    return classCount.value_or(0) >= (currentPage == PageKind::Classify ? 1 : 2) ? PageKind::Classify : boxPage;
}

} // namespace

Route resolveRoute(const fs::path& path, PageKind currentPage, bool hasContent) {
    using enum Route::ContentType;
    if (std::error_code errorCode; !fs::is_regular_file(path, errorCode)) {
        requireDirectory(path);
        return {selectPageForDirectory(path, currentPage), Dataset};
    }
    if (isImageFile(path)) {
        return currentPage != PageKind::Annotate && hasContent ? Route{currentPage, Image}
                                                               : Route{PageKind::Annotate, Dataset};
    }
    const std::string extension = toLowerCase(path.extension().string());
    if (extension == ".lesson") {
        const bool isDetectorLesson = readLesson(path).modelType == partscope::Lesson::ModelType::Detector;
        return {isDetectorLesson ? PageKind::Detect : PageKind::Classify, Lesson};
    }
    if (currentPage == PageKind::Detect && hasContent && isLabelExtension(extension) && isDetectionsFile(path)) {
        return {currentPage, Detections};
    }
    if (!isModelFile(path) && extension != ".psm") {
        return {currentPage == PageKind::Detect ? PageKind::Detect : PageKind::Annotate, Dataset};
    }
    if (readModelKind(path) == ModelKind::Classifier) {
        return {PageKind::Classify, Model};
    }
    return {currentPage == PageKind::Annotate && hasContent ? PageKind::Annotate : PageKind::Detect, Model};
}

} // namespace partscope
