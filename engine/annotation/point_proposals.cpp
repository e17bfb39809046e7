#include "engine/annotation/point_proposals.h"

#include "engine/features/pretrained/token_statistics.h"

namespace partscope {

Proposals proposeBoxesAtPoint(const Detectors& detectors, const std::shared_ptr<const TokenEncoder>& encoder,
                              const FeatureSource& source, Vec2 point) {
    constexpr int kMaxDetectedCount = 7;
    constexpr double kMaxIou = 0.85;
    const Size size = source.size();
    const auto containsPoint = [&](const Proposal& entry) {
        return point.x >= entry.box.x0 && point.x <= entry.box.x1 && point.y >= entry.box.y0 && point.y <= entry.box.y1;
    };
    Proposals proposals;
    std::shared_ptr<const PretrainedExtractor> extractor;
    for (const auto& detector : detectors) {
        if (const DetectorModel& model = detector->model(); model.tokenProposer) {
            extractor = model.pretrainedExtractor;
            for (const Detection& detection :
                 TokenScan(*model.tokenProposer, extractor->getTokens(source)).findBoxesAtPoint(point, size)) {
                proposals.push_back({detection.box, detection.score, {model.classes[detection.label]}});
            }
        } else {
            proposals.append_range(filterToVector(computeProposals({detector}, source), containsPoint));
        }
    }
    truncate(proposals, kMaxDetectedCount);
    if (!extractor && encoder) {
        extractor = std::make_shared<PretrainedExtractor>(encoder, DetectorOptions().pretrained.tokenCount);
    }
    if (extractor) {
        const TokenMap& tokens = extractor->getTokens(source);
        const TokenSimilarity similarity(tokens);
        const int tokenIndex = tokens.findTokenIndex({point.x / size.width, point.y / size.height});
        for (const float threshold : {TokenSimilarity::kObjectThreshold, 0.25F, 0.F, 0.38F, 0.5F}) {
            proposals.push_back({similarity.findRegion(tokenIndex, threshold).rescaled(tokens.gridSize, size)});
        }
    }
    return removeDuplicates(proposals, kMaxIou);
}

} // namespace partscope
