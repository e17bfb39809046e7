#pragma once

#include <filesystem>

namespace partscope {

/// In the order of the header's page buttons.
enum class PageKind { Annotate, Classify, Detect };

struct Route {
    enum class ContentType { Dataset, Model, Image, Lesson, Detections };

    PageKind page = PageKind::Annotate;
    ContentType contentType = ContentType::Dataset;
};

/// Selects the page that opens `path`, preferring `currentPage`; `hasContent` is whether that page has a dataset or a
/// model. Reads from disk, and throws Error for an unsupported path.
Route resolveRoute(const std::filesystem::path& path, PageKind currentPage, bool hasContent);

} // namespace partscope
