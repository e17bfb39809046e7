#include "engine/hierarchy/explanation.h"

#include "engine/hierarchy/activations.h"
#include "engine/hierarchy/texture.h"

#include <map>

namespace partscope {
namespace {

using TermKind = MarginTerm::Kind;

/// Decomposes the margins of one prediction. Stores references to its arguments.
class Explainer {
public:
    Explainer(const Classifier& classifier, const Observation& observation, const Classification& prediction)
        : classifier_(classifier), imageFeatures_(observation.features), prediction_(prediction) {
        for (int g = 0; g < classCount_; ++g) {
            const auto isInGraph = [g](const Feature& feature) { return feature.node.graph == g; };
            const auto getNodeIndex = [](const Feature& feature) { return feature.node.node; };
            const auto nodes = mapToVector(filterToVector(selectedFeatures_, isInGraph), getNodeIndex);
            peaks_.push_back(mapToVector(inferBeliefs(*model_.graphs[g], observation, nodes), findPeak));
        }
        for (const auto& [word, region] : std::views::zip(prediction.nearestWords, imageFeatures_.regions)) {
            regionsByWord_[word].push_back(region);
        }
    }

    Explanation explainMargin(int label) const {
        const auto biases = mapToVector(decision_.binarySvms, &BinarySvm::bias);
        Explanation explanation{label, prediction_.margins[label]};
        std::vector<MarginTerm>& terms = explanation.terms;
        terms.push_back(
            createGlobalTerm(TermKind::Bias, computeClassMargins(decision_.binarySvms, biases, classCount_)[label]));
        terms.append_range(computeNodeTerms(label));
        if (!decision_.textureMean.empty()) {
            terms.push_back(computeTextureTerm(label));
        }
        if (model_.options.svm.scheme == MulticlassScheme::OneVsOne) {
            const float sum = sumOf(terms, 0.F, [](const MarginTerm& term) { return term.evidence.computeTotal(); });
            terms.push_back(createGlobalTerm(TermKind::VoteClamping, explanation.margin - sum));
        }
        listTopNodes(explanation);
        return explanation;
    }

private:
    MarginTerm createGlobalTerm(TermKind kind, float margin, int level = 0) const {
        MarginTerm term{kind, level, EvidenceMap(imageFeatures_.source.size())};
        term.evidence.addGlobal(margin);
        return term;
    }

    /// Where the feature was measured; empty if the belief has no peak, or the feature counts random patches.
    std::vector<AffineFrame> findFeatureRegions(const Feature& feature) const {
        if (feature.kind == Feature::Kind::Frequency) {
            const auto it = regionsByWord_.find(feature.node);
            return it == regionsByWord_.end() ? std::vector<AffineFrame>() : it->second;
        }
        const auto [graphIndex, nodeIndex] = feature.node;
        const Peak& peak = peaks_[graphIndex][nodeIndex];
        if (peak.logDensity == kLogZero || model_.options.svm.encoding == FeatureEncoding::Counts) {
            return {};
        }
        const ClassGraph& graph = *model_.graphs[graphIndex];
        const Vec2 size = graph.isWord(nodeIndex) ? Vec2{2, 2} : graph.getCompound(nodeIndex).patchSize;
        return {{peak.frame.centre, peak.frame.pose * Mat2::diagonal(size.x / 2, size.y / 2)}};
    }

    std::vector<MarginTerm> computeNodeTerms(int label) const {
        std::map<std::pair<int, bool>, MarginTerm> terms;
        for (int i = 0; i < sizeOf(selectedFeatures_); ++i) {
            const Feature& feature = selectedFeatures_[i];
            const int level = model_.getGraph(feature.node).getLevel(feature.node.node);
            const bool isFrequency = feature.kind == Feature::Kind::Frequency;
            const auto [entry, isNew] = terms.try_emplace({level, isFrequency});
            if (isNew) {
                entry->second =
                    createGlobalTerm(isFrequency ? TermKind::WordFrequencies : TermKind::Activations, 0, level);
            }
            const float centredValue = decision_.computeCentredFeature(prediction_.activations, i);
            const float margin = centredValue * decision_.computeEffectiveWeight(i, label, classCount_);
            // A feature below its mean contributes by its absence, which has no position.
            const auto regions = centredValue > 0 ? findFeatureRegions(feature) : std::vector<AffineFrame>();
            entry->second.evidence.addGlobal(regions.empty() ? margin : 0);
            for (const AffineFrame& region : regions) {
                entry->second.evidence.addRegion(region, margin / sizeOf(regions));
            }
        }
        return {std::from_range, terms | std::views::values | std::views::as_rvalue};
    }

    MarginTerm computeTextureTerm(int label) const {
        const std::vector<float> weights = decision_.computeTextureWeights(label, classCount_);
        const float margin =
            dot(weights, std::span(prediction_.activations).last(weights.size())) - dot(weights, decision_.textureMean);
        MarginTerm term =
            createGlobalTerm(model_.options.usesPretrained() ? TermKind::ClassToken : TermKind::Texture, 0);
        const std::vector<float> regionMargins = distributeTextureMargin(imageFeatures_, model_.space, weights, margin);
        for (const auto& [region, regionMargin] : std::views::zip(imageFeatures_.regions, regionMargins)) {
            term.evidence.addRegion(region, regionMargin);
        }
        return term;
    }

    void listTopNodes(Explanation& explanation) const {
        constexpr int kMaxNodeCount = 5;
        // A word has two features; the one with the larger contribution decides whether it is present.
        std::map<NodeId, std::pair<float, bool>> largestContributions;
        for (int i = 0; i < sizeOf(selectedFeatures_); ++i) {
            const float centredValue = decision_.computeCentredFeature(prediction_.activations, i);
            const float weight = decision_.computeEffectiveWeight(i, explanation.label, classCount_);
            auto& largest = largestContributions[selectedFeatures_[i].node];
            largest = std::max(largest, {std::abs(centredValue * weight), centredValue > 0});
        }
        const auto createAttribution = [&](const Contribution& contribution) {
            const NodeId id = contribution.node;
            return NodeAttribution{contribution, peaks_[id.graph][id.node], largestContributions[id].second};
        };
        const std::vector<Contribution> contributions = classifier_.contributions(prediction_, explanation.label);
        for (int rank = 0; rank < std::min(kMaxNodeCount, sizeOf(contributions)); ++rank) {
            if (contributions[rank].margin > 0) {
                explanation.positiveNodes.push_back(createAttribution(contributions[rank]));
            }
            if (const Contribution& last = contributions[contributions.size() - 1 - rank]; last.margin < 0) {
                explanation.negativeNodes.push_back(createAttribution(last));
            }
        }
    }

    const Classifier& classifier_;
    const ImageFeatures& imageFeatures_;
    const Classification& prediction_;
    const ClassifierModel& model_ = classifier_.model();
    const LinearDecisionModel& decision_ = model_.decision;
    int classCount_ = sizeOf(model_.graphs);
    std::vector<Feature> selectedFeatures_ = gatherByIndex(listFeatures(model_.graphs), decision_.selectedIndices);
    /// For each graph and node.
    std::vector<std::vector<Peak>> peaks_;
    std::map<NodeId, std::vector<AffineFrame>> regionsByWord_;
};

} // namespace

EvidenceMap Explanation::sumEvidence() const {
    EvidenceMap sum(terms.front().evidence.imageSize());
    for (const MarginTerm& term : terms) {
        sum.addMap(term.evidence);
    }
    return sum;
}

std::vector<Explanation> explainPrediction(const Classifier& classifier, const Observation& observation,
                                           const Classification& prediction, const std::vector<int>& labels) {
    const Explainer explainer(classifier, observation, prediction);
    return mapToVector(labels, [&](int label) { return explainer.explainMargin(label); });
}

ClassifierModel ablateModel(ClassifierModel model, const std::set<NodeId>& nodes) {
    for (const NodeId id : nodes) {
        if (model.contains(id)) {
            ClassGraph graph = model.getGraph(id);
            graph.offsets[id.node] -= 2 * kMinActivation * graph.temperature;
            model.graphs[id.graph] = std::make_shared<ClassGraph>(std::move(graph));
        }
    }
    const std::vector<Feature> features = nodes.empty() ? std::vector<Feature>() : listFeatures(model.graphs);
    for (int i = 0; i < sizeOf(model.decision.selectedIndices) && !nodes.empty(); ++i) {
        const bool isAblated = nodes.contains(features[model.decision.selectedIndices[i]].node);
        for (int svmIndex = 0; isAblated && svmIndex < model.decision.weights.rows; ++svmIndex) {
            model.decision.weights(svmIndex, i) = 0;
        }
    }
    return model;
}

} // namespace partscope
