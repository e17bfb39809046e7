#include "engine/crf/explanation.h"

#include "engine/core/text.h"

#include <bit>
#include <format>
#include <ranges>

namespace partscope {
namespace {

constexpr double kMatchIou = 0.5;

/// A CRF with the inputs of one window.
struct CrfInstance {
    CrfModel crf;
    CrfInputs inputs;
};

struct CrfComponent {
    std::string name;
    std::function<void(CrfInstance&)> ablate;
};

std::vector<CrfComponent> listComponents(const std::vector<CrfNode>& nodes, const CrfModel& crf,
                                         Attribution attribution) {
    std::vector<CrfComponent> components;
    for (int n = 0; n < sizeOf(crf.w) && attribution == Attribution::ByNode; ++n) {
        // The last input is the constant.
        const auto zeroMargins = [n](CrfInstance& instance) {
            std::ranges::fill(std::span(instance.inputs[n].values).first(instance.inputs[n].rows - 1), 0.F);
        };
        components.push_back({std::format("{} {}", kNodeLevelNames.at(nodes[n].level), n + 1), zeroMargins});
    }
    for (int e = 0; e < sizeOf(crf.edges) && attribution == Attribution::ByEdge; ++e) {
        const NodePair pair = crf.edges[e].nodeIndices;
        const auto removeEdge = [pair](CrfInstance& instance) {
            std::erase_if(instance.crf.edges, [&](const Edge& edge) { return edge.nodeIndices == pair; });
        };
        components.push_back({std::format("Edge {}–{}", pair[0] + 1, pair[1] + 1), removeEdge});
    }
    return components;
}

std::vector<ScoreTerm> computeGraphTerms(const Rescorer& rescorer, const CrfInstance& full, Attribution attribution) {
    const auto computeMargin = [&](const CrfInstance& instance) {
        return rescorer.marginPerLogOdds * rescorer.inferLogOdds(instance.crf, instance.inputs).front();
    };
    const std::vector<CrfComponent> components = listComponents(rescorer.nodes, full.crf, attribution);
    CrfInstance baseline = full;
    for (const CrfComponent& component : components) {
        component.ablate(baseline);
    }
    std::vector<ScoreTerm> terms{
        {attribution == Attribution::ByEdge ? "Without edges" : "Prior", computeMargin(baseline)}};
    float interaction = computeMargin(full) - terms.front().margin;
    for (const CrfComponent& component : components) {
        CrfInstance ablatedInstance = full;
        component.ablate(ablatedInstance);
        interaction -= terms.emplace_back(component.name, computeMargin(full) - computeMargin(ablatedInstance)).margin;
    }
    terms.push_back({"Interaction", interaction});
    return terms;
}

/// Scores every subset of the descriptors. An absent descriptor has its mean value, which is zero after PCA.
std::vector<ScoreTerm> computeDescriptorTerms(const DetectorModel& model, int classIndex, const Matrix& features) {
    const std::vector<int> descriptors = model.options.listEnabledDescriptors();
    const int count = sizeOf(descriptors);
    const auto subsetCount = 1U << static_cast<unsigned>(count);
    Matrix vectors = features.gatherRows(std::vector<int>(subsetCount));
    for (const BlockLayout::BlockFeature& feature : model.layout().features) {
        const auto bit =
            1U << static_cast<unsigned>(std::ranges::find(descriptors, feature.descriptorIndex) - descriptors.begin());
        for (unsigned subset = 0; subset < subsetCount; ++subset) {
            scaleValues(vectors.row(subset).subspan(feature.offset, feature.length), (subset & bit) != 0 ? 1 : 0);
        }
    }
    const Rescorer& rescorer = *model.rescorer;
    std::vector<float> margins =
        rescorer.inferLogOdds(rescorer.crfs[classIndex], rescorer.computeInputs(classIndex, vectors));
    scaleValues(margins, rescorer.marginPerLogOdds);
    std::vector<ScoreTerm> terms{{"Prior and box shape", margins.front()}};
    for (unsigned bit = 1; const int d : descriptors) {
        ScoreTerm& term = terms.emplace_back(getDetectorDescriptors()[d].name);
        for (unsigned subset = 0; subset < subsetCount; ++subset) {
            const int size = std::popcount(subset & ~bit);
            const double shapleyWeight = std::tgamma(size + 1) * std::tgamma(count - size) / std::tgamma(count + 1);
            term.margin += static_cast<float>(shapleyWeight * (margins[subset | bit] - margins[subset]));
        }
        bit *= 2;
    }
    return terms;
}

} // namespace

std::vector<ScoreTerm> computeScoreTerms(const DetectorModel& model, int classIndex, float filterScore,
                                         const Matrix& features, Attribution attribution) {
    const char* firstStageName = model.tokenProposer ? "Token box scorer" : "Scanning filter";
    if (features.rows == 0) {
        return {{firstStageName, filterScore}};
    }
    const Rescorer& rescorer = *model.rescorer;
    std::vector<ScoreTerm> terms{{firstStageName, model.computeMargin({.filterScore = filterScore})}};
    terms.append_range(
        attribution == Attribution::ByDescriptor
            ? computeDescriptorTerms(model, classIndex, features)
            : computeGraphTerms(rescorer, {rescorer.crfs[classIndex], rescorer.computeInputs(classIndex, features)},
                                attribution));
    return terms;
}

CascadeTracer::CascadeTracer(const DetectorModel& model, const Annotations& objects)
    : model_(model), annotations_(objects) {
    objects_ = filterToVector(objects, [](const auto& object) { return !object.isIgnored() && !object.box.isEmpty(); });
    bestScores_.assign(objects_.size(), -HUGE_VALF);
}

void CascadeTracer::recordScores(int classIndex, const Matrix& scores, const Box& firstBox, const Box& lastBox) {
    const double strideX = scores.columns > 1 ? (lastBox.x0 - firstBox.x0) / (scores.columns - 1) : 1;
    const double strideY = scores.rows > 1 ? (lastBox.y0 - firstBox.y0) / (scores.rows - 1) : 1;
    const std::string& className = model_.classes[classIndex];
    for (auto [object, bestScore] : std::views::zip(objects_, bestScores_)) {
        const double column = std::round((object.box.centreX() - firstBox.centreX()) / strideX);
        const double row = std::round((object.box.centreY() - firstBox.centreY()) / strideY);
        for (int neighbourIndex = 0; neighbourIndex < 9 && object.label == className; ++neighbourIndex) {
            const auto [dy, dx] = std::div(neighbourIndex, 3);
            const int x = static_cast<int>(std::clamp(column + dx - 1, 0.0, scores.columns - 1.0));
            const int y = static_cast<int>(std::clamp(row + dy - 1, 0.0, scores.rows - 1.0));
            if (computeIou(firstBox.translated(x * strideX, y * strideY), object.box) >= 0.4) {
                bestScore = std::max(bestScore, scores(y, x));
            }
        }
    }
}

void CascadeTracer::recordScores(const TokenScan& scan, Size imageSize) {
    for (auto [object, bestScore] : std::views::zip(objects_, bestScores_)) {
        if (const int classIndex = findNameIndex(model_.classes, object.label); model_.canDetectClass(classIndex)) {
            bestScore = scan.computeFilterScore(classIndex, object.box, imageSize);
        }
    }
}

ObjectTrace CascadeTracer::traceObject(int index, const CascadeResult& cascade) const {
    using enum ObjectTrace::Stage;
    const Annotation& object = objects_[index];
    const auto classIndex = static_cast<int>(std::ranges::find(model_.classes, object.label) - model_.classes.begin());
    if (!model_.canDetectClass(classIndex)) {
        return {object, UnknownClass};
    }
    const auto computeObjectIou = [&](const auto& detection) { return computeIou(detection.box, object.box); };
    // As in evaluation, a detection is matched to the annotation of its class with the highest IoU.
    const auto matchesOtherObject = [&](const ScoredCandidate& detection) {
        return std::ranges::any_of(annotations_, [&](const Annotation& other) {
            return other.label == object.label && computeIou(detection.box, other.box) > computeObjectIou(detection);
        });
    };
    auto matches = cascade.scoredCandidates | std::views::filter([&](const ScoredCandidate& detection) {
                       return detection.classIndex == classIndex && computeObjectIou(detection) >= kMatchIou;
                   });
    if (matches.empty()) {
        return traceMissedObject(index, classIndex, cascade);
    }
    const ScoredCandidate& bestMatch = *std::ranges::min_element(matches, {}, [&](const ScoredCandidate& detection) {
        return std::pair(matchesOtherObject(detection), detection.isRunnerUp);
    });
    const float probability = model_.calibration.toProbability(bestMatch.margin);
    if (matchesOtherObject(bestMatch)) {
        return {object, MatchedOtherObject, probability};
    }
    const auto winner = std::ranges::find_if(cascade.scoredCandidates, [&](const ScoredCandidate& detection) {
        return !detection.isRunnerUp && computeIou(detection.box, bestMatch.box) > kMatchIou;
    });
    if (bestMatch.isRunnerUp && winner != cascade.scoredCandidates.end()) {
        return {object, OtherClass, probability, model_.calibration.toProbability(winner->margin), winner->classIndex};
    }
    return {object, Threshold, probability};
}

ObjectTrace CascadeTracer::traceMissedObject(int index, int classIndex, const CascadeResult& cascade) const {
    using enum ObjectTrace::Stage;
    const Annotation& object = objects_[index];

    const auto toProbability = [&](float margin) { return model_.calibration.toProbability(margin); };
    const auto computeObjectIou = [&](const auto& entry) -> float { return computeIou(entry.box, object.box); };
    float margin = -HUGE_VALF;
    for (const auto& [k, candidate] : std::views::enumerate(cascade.candidates)) {
        if (computeObjectIou(candidate) >= kMatchIou && candidate.filterScores[classIndex] > kMinFilterScore) {
            margin = std::max(margin, cascade.margins(classIndex, k));
        }
    }
    const auto neighbour = std::ranges::find_if(cascade.scoredCandidates, [&](const ScoredCandidate& detection) {
        return detection.classIndex == classIndex && computeObjectIou(detection) > 0.1;
    });
    if (neighbour != cascade.scoredCandidates.end()) {
        if (std::isfinite(margin) && neighbour->margin > margin) {
            return {object, Suppression, toProbability(margin), toProbability(neighbour->margin), classIndex};
        }
        if (std::isfinite(margin) || computeObjectIou(*neighbour) > 0.25) {
            return {object, Localisation, computeObjectIou(*neighbour), kMatchIou};
        }
    }
    const float bestScore = bestScores_[index];
    if (std::isinf(bestScore)) {
        const auto size = static_cast<float>(object.box.size());
        const auto [minSize, maxSize] =
            std::ranges::find(model_.filters, classIndex, &partscope::Filter::classIndex)->sizeRange.absolute;
        return {object, Size, size, std::clamp(size, minSize, maxSize)};
    }
    if (bestScore <= kMinFilterScore || cascade.candidates.empty()) {
        return {object, Filter, bestScore, kMinFilterScore};
    }
    // The lowest score that was within the class's quota.
    const auto ownScores = cascade.candidates | std::views::transform([&](const Candidate& candidate) {
                               return candidate.filterScores[classIndex] > kMinFilterScore
                                          ? candidate.filterScores[classIndex]
                                          : kHighConfidenceScore;
                           });
    return {object, Candidates, bestScore, std::ranges::min(ownScores)};
}

DetectorModel ablateModel(DetectorModel model, const Ablation& ablation) {
    for (const int d : ablation.descriptors) {
        const Descriptor& descriptor = getDetectorDescriptors().at(d);
        for (int r = 0; r < model.cellProjection.axes.rows && descriptor.isScanned; ++r) {
            std::fill_n(&model.cellProjection.axes(r, descriptor.firstChannel), descriptor.channelCount, 0.F);
        }
    }
    if (model.tokenProposer && ablation.descriptors.contains(getPretrainedDescriptorIndex())) {
        TokenProposer proposer = *model.tokenProposer;
        for (ClassProposer& classProposer : proposer.classes) {
            for (LinearModel& partModel : classProposer.partModels) {
                std::ranges::fill(partModel.weights, 0.F);
            }
            std::ranges::fill(classProposer.boxScorer.weights, 0.F);
        }
        model.tokenProposer = std::make_shared<TokenProposer>(std::move(proposer));
    }
    if (!model.rescorer || !ablation.hasEffect()) {
        return model;
    }
    Rescorer rescorer = *model.rescorer;
    for (const int d : ablation.descriptors) {
        std::ranges::fill(rescorer.featureSpace.projections.at(d).axes.values, 0.F);
    }
    for (CrfModel& crf : rescorer.crfs) {
        for (int n = 0; n < sizeOf(crf.w); ++n) {
            crf.w[n] = ablation.nodes.contains(n) ? std::vector<float>(crf.w[n].size()) : crf.w[n];
        }
        std::erase_if(crf.edges, [&](const Edge& edge) {
            return ablation.edges.contains(edge.nodeIndices) || ablation.nodes.contains(edge.nodeIndices[0]) ||
                   ablation.nodes.contains(edge.nodeIndices[1]);
        });
    }
    model.rescorer = std::make_shared<Rescorer>(std::move(rescorer));
    return model;
}

} // namespace partscope
