#pragma once

#include "engine/core/progress.h"
#include "engine/core/workers.h"
#include "engine/data/detection_dataset.h"
#include "engine/data/image_files.h"
#include "engine/features/pretrained/token_encoder.h"

namespace partscope {

struct LabelIssue {
    enum class Kind { WrongClass, MissingLabel, UnconfirmedLabel };

    Kind kind = Kind::MissingLabel;
    std::string imageName;
    Box box;
    /// The annotated and predicted class names; empty if there is no annotation or no prediction.
    std::string annotatedClass;
    std::string predictedClass;
    float severity = 0;

    /// Whether the image's current `objects` and `rejectedProposals` still have this issue.
    bool isUnresolved(const Annotations& objects, const Annotations& rejectedProposals) const;
    /// Adds, relabels or deletes a box of `objects`, as the detector suggests.
    void applySuggestion(Annotations& objects) const;
};

/// Two-fold cross-validation over the complete images, since a model reproduces the errors in its own training labels.
/// Returns the issues in descending order of severity.
std::vector<LabelIssue> findLabelIssues(const BoxData& dataset, const std::shared_ptr<const TokenEncoder>& encoder,
                                        const ImageLoader& loadImage, const Workers& workers, Observer& observer);

} // namespace partscope
