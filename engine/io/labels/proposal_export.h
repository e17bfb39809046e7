#pragma once

#include "engine/crf/detector.h"
#include "engine/io/labels/label_export.h"
#include "engine/io/labels/label_set.h"

namespace partscope {

struct ProposalReport : ExportReport {
    int alreadyLabelledCount = 0;
    /// The directory in which the window finds the new files.
    std::filesystem::path labelDirectory;
};

/// Writes the detections in the unlabelled images of search.path as label files that are marked as unreviewed.
/// Never overwrites a label file.
ProposalReport exportProposals(const Detector& detector, const LabelSearch& search, ExportRequest request,
                               const Workers& workers, Observer& observer);

} // namespace partscope
