#pragma once

#include "engine/core/workers.h"
#include "engine/crf/model.h"
#include "engine/crf/proposals/candidates.h"
#include "engine/data/image_files.h"
#include "engine/eval/detector_evaluation.h"

namespace partscope {

class Observer;

/// The intermediate and final results of the cascade for one image.
struct CascadeResult {
    std::vector<Candidate> candidates;
    /// One row per class, one column per candidate; -infinity where the class is not plausible.
    Matrix margins;
    /// In descending order of margin, including low scores and runner-up classes.
    std::vector<ScoredCandidate> scoredCandidates;
};

/// Runs inference with a DetectorModel. Thread-safe.
class Detector {
public:
    enum class OutputMode { Confident, All };

    explicit Detector(DetectorModel model);

    const DetectorModel& model() const { return model_; }
    /// Returns detections in descending order of score. Confident: the best class of each object, if it reaches the
    /// model's threshold. All adds those below the threshold, and runner-up classes.
    std::vector<Detection> detect(Image image, OutputMode mode = OutputMode::Confident) const;
    CascadeResult runCascade(const FeatureSource& image, const Scan::ScoreCallback& onScores = {}) const;

    /// Evaluates on those of dataset.selectEvaluationImages() that the model was not trained on, by default under the
    /// dataset's protocol. The dataset's other classes follow the model's. Reports and skips unreadable images. Throws
    /// Error if the dataset has none of the model's classes, or only its training images.
    DetectorEvaluation evaluate(const BoxData& dataset, const ImageLoader& loadImage, const Workers& workers,
                                Observer& observer, std::optional<Protocol> protocol = {}) const;

private:
    /// Sets the margins of the candidates `indices`, and appends them to `cascade.scoredCandidates` with regressed
    /// boxes.
    void rescoreCandidates(const FeatureSource& image, std::span<const int> indices, CascadeResult& cascade) const;

    DetectorModel model_;
    FeatureEncoder encoder_;
};

} // namespace partscope
