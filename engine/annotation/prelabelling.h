#pragma once

#include "engine/annotation/proposals.h"
#include "engine/crf/detector.h"
#include "engine/crf/trainer.h"

#include <map>

namespace partscope {

using Detectors = std::vector<std::shared_ptr<const Detector>>;

/// An incremental request with the default preset and a window pool small enough to retrain after every image.
DetectorRequest createAssistRequest(BoxData dataset, std::shared_ptr<const TokenEncoder> encoder);

/// Selects the images that the assistant trains on: a few unlabelled ones, for background statistics, then a bounded
/// number of labelled ones, latest edit first. `editTimes` maps an image index to any increasing counter.
std::vector<int> selectTrainingImages(std::vector<int> unlabelledIndices, std::vector<int> labelledIndices,
                                      const std::map<int, int>& editTimes);

/// One proposal per object that any of `detectors` scores at 0.02 or more, in descending order of score.
Proposals computeProposals(const Detectors& detectors, const FeatureSource& source);

/// Returns `images` with their sizes, and the confident detections as objects. Reports and skips unreadable images.
std::vector<AnnotatedImage> prelabelImages(const Detector& detector, const std::vector<AnnotatedImage>& images,
                                           const ImageLoader& loadImage, const Workers& workers, Observer& observer);

/// Uncertainty sampling: the index of the path whose proposals have the highest entropy. Unreadable images score 0.
int findMostUncertainImage(const Detectors& detectors, const std::vector<std::filesystem::path>& paths,
                           const ImageLoader& loadImage, const Workers& workers);

} // namespace partscope
