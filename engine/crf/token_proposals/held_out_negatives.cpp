#include "engine/crf/token_proposals/held_out_negatives.h"

namespace partscope {

MiningRound listHeldOutNegatives(const TrainedProposer& proposer, TrainingSet& trainingSet,
                                 const PretrainedExtractor& extractor, const DetectorOptions::Scan& options,
                                 const Workers& workers) {
    constexpr int kMaxImageCount = 32;
    constexpr double kThumbnailSize = 56;
    TrainingImages images = filterToVector(trainingSet.images(), &TrainingImage::isFullyLabelled);
    truncate(images, kMaxImageCount);
    const auto listNegatives = [&](int i) {
        const TrainingImage& image = *images[i];
        const auto source = trainingSet.getSource(image.path);
        std::vector<HardNegative> negatives;
        for (const Candidate& candidate : TokenScan(proposer.getHeldOutProposer(image), extractor.getTokens(*source))
                                              .selectCandidates(image.size, options)) {
            const Box& box = candidate.box;
            const int classIndex = argmax(candidate.filterScores);
            if (image.computeMaxIou(classIndex, box) < 0.5 && !image.overlapsIgnoredRegion(box)) {
                const auto toPixels = [&](double side) {
                    return static_cast<int>(std::ceil(kThumbnailSize * side / box.size()));
                };
                negatives.push_back(
                    {image.name,
                     {classIndex, candidate.filterScores[classIndex], box},
                     source->pyramid().warpRegion(box.toFrame(), {toPixels(box.width()), toPixels(box.height())})});
            }
        }
        return negatives;
    };
    const std::size_t classCount = trainingSet.classes().size();
    MiningRound round{sizeOf(images), std::vector<int>(classCount), std::vector<float>(classCount)};
    workers.mapInBatches(sizeOf(images), listNegatives, [&](int /*index*/, std::vector<HardNegative> negatives) {
        std::vector<int> counts(classCount);
        std::ranges::for_each(negatives, [&](const HardNegative& negative) { ++counts[negative.detection.label]; });
        round.addNegatives(counts, std::move(negatives));
    });
    return round;
}

} // namespace partscope
