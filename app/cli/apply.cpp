#include "app/cli/apply.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/data/image_files.h"
#include "engine/io/csv.h"
#include "engine/io/image_file.h"

#include <QString>
#include <QTextStream>

namespace partscope {
namespace fs = std::filesystem;
namespace {

void appendImagePaths(const std::string& path, std::vector<fs::path>& imagePaths, Terminal& terminal) {
    std::vector<std::string> skippedDirectories;
    if (std::error_code errorCode; !fs::is_directory(path, errorCode)) {
        imagePaths.emplace_back(path);
    } else if (const auto listing = tryInvoke([&] { return listImagesRecursively(path, skippedDirectories); });
               listing && !listing->empty()) {
        imagePaths.append_range(*listing);
    } else {
        terminal.onInputSkipped(listing ? path + ": no images in this directory" : listing.error());
    }
    terminal.printWarnings(skippedDirectories);
}

/// Passes the image paths to `processBatch` in order. Standard input is unbounded, so it is read in batches.
void forEachImageBatch(const std::vector<std::string>& paths, Terminal& terminal,
                       const std::function<void(const std::vector<fs::path>&)>& processBatch) {
    constexpr int kBatchSize = 128;
    std::vector<fs::path> imagePaths;
    for (const std::string& path : paths) {
        if (path != "-") {
            appendImagePaths(path, imagePaths, terminal);
            continue;
        }
        QTextStream input(stdin);
        for (QString line; input.readLineInto(&line);) {
            if (!line.trimmed().isEmpty()) {
                appendImagePaths(line.toStdString(), imagePaths, terminal);
            }
            if (sizeOf(imagePaths) >= kBatchSize) {
                processBatch(std::exchange(imagePaths, {}));
            }
        }
    }
    processBatch(imagePaths);
}

} // namespace

void printRowsForImages(const std::vector<std::string>& paths, const std::vector<std::string>& header,
                        const RowFormatter& formatRows, const CommandContext& context) {
    Terminal& terminal = context.terminal;
    terminal.printOutput(formatCsvRow(header));
    forEachImageBatch(paths, terminal, [&](const std::vector<fs::path>& imagePaths) {
        const auto processImage = [&](int i) {
            return tryInvoke([&] { return formatRows(imagePaths[i].string(), readImage(imagePaths[i])); });
        };
        context.workers.mapInBatches(sizeOf(imagePaths), processImage, [&](int i, const Result<std::string>& rows) {
            rows ? terminal.printOutput(*rows) : terminal.onInputSkipped(rows.error());
            const double fraction = (i + 1.0) / sizeOf(imagePaths);
            terminal.onStepFinished({{{"Reading"}}, 0, fraction, imagePaths[i].filename().string()}, {});
        });
    });
}

} // namespace partscope
