#pragma once

#include "app/cli/commands.h"
#include "engine/core/image.h"

namespace partscope {

/// Returns the CSV rows for one image; `name` is the value of the image column. Called from multiple threads.
using RowFormatter = std::function<std::string(const std::string& name, Image image)>;

/// Prints `header`, then streams each image's rows in input order. `paths` are files, directories, or "-" for paths on
/// standard input. Unreadable inputs are reported and skipped.
void printRowsForImages(const std::vector<std::string>& paths, const std::vector<std::string>& header,
                        const RowFormatter& formatRows, const CommandContext& context);

} // namespace partscope
