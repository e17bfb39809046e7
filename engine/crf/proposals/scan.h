#pragma once

#include "engine/crf/proposals/filter.h"
#include "engine/features/feature_encoder.h"
#include "engine/features/feature_pyramid.h"

namespace partscope {

/// Filters are trained to score background below -1, so discarding responses below this costs little recall.
inline constexpr float kMinFilterScore = -1.1F;

/// A local maximum of one filter's score.
struct FilterResponse {
    int filterIndex = 0;
    int levelIndex = 0;
    /// The top left cell of the window in the level's padded feature map.
    int x = 0;
    int y = 0;
    float score = 0;
    /// May extend beyond the image.
    Box box;
};

/// One feature pyramid for all filters, limited to the scales that a filter requires. A large level is scanned in
/// tiles. Stores references to `source`, `encoder` and `filters`.
class Scan {
public:
    /// Receives the index of a filter and its scores at one scale. `first` is the box of scores(0, 0), and `last` is
    /// the box of the last element.
    using ScoreCallback = std::function<void(int filter, const Matrix& scores, const Box& first, const Box& last)>;

    Scan(const FeatureSource& source, const FeatureEncoder& encoder, const std::vector<Filter>& filters,
         int levelsPerOctave, const ScoreCallback& onScores = {});

    /// In descending order of score.
    const std::vector<FilterResponse>& responses() const { return responses_; }
    FeatureMap extractFeatures(const FilterResponse& response) const;
    Box regressBox(const FilterResponse& response) const;

private:
    /// Encodes the cells around `tile`, and collects the responses of `filterIndices` whose top left cell is in it.
    void scanTile(const PyramidScale& scale, const Box& tile, const std::vector<int>& filterIndices,
                  const ScoreCallback& onScores);
    void collectResponses(int filterIndex, const Box& tile, const ScoreCallback& onScores);

    const FeatureSource& source_;
    const FeatureEncoder& encoder_;
    const std::vector<Filter>& filters_;
    std::vector<QuantizedFilter> quantizedFilters_;
    FeaturePyramid levels_;
    std::vector<FilterResponse> responses_;
};

} // namespace partscope
