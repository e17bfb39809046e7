#pragma once

#include "engine/core/progress.h"
#include "engine/io/labels/label_set.h"

namespace partscope {

struct LabelCheckReport {
    /// One message per unusable file.
    std::vector<std::string> errors;
    /// Suspicious labels, and labels that training would skip.
    std::vector<std::string> warnings;
};

/// Decodes every image and validates every box. Each message starts with the path of the affected file.
LabelCheckReport checkLabels(const Dataset& dataset, const Workers& workers, Observer& observer);

} // namespace partscope
