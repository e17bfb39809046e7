#include "engine/hierarchy/activation_cache.h"

#include "engine/hierarchy/texture.h"

namespace partscope {

std::vector<float> ActivationCache::computeActivations(const Request& request, const Workers& workers) {
    const ClassifierModel& model = request.model;
    const Graphs& graphs = request.graphs;
    std::shared_ptr<const ImageFeatures> features;
    std::optional<Observation> observation;
    const auto getObservation = [&]() -> const Observation& {
        if (!observation) {
            features = request.loadFeatures();
            observation.emplace(*features, model.space, model.options);
        }
        return *observation;
    };
    const auto getMatches = [&](int g) -> BestMatches {
        return *matches_.getOrCompute(request.imageKey.combine(request.graphKeys[g].codebook),
                                      [&] { return CachedMatches{getObservation().matchWords(*graphs[g])}; });
    };
    Fingerprint wordsKey = request.imageKey;
    for (const GraphKeys& keys : request.graphKeys) {
        wordsKey = wordsKey.combine(keys.words);
    }
    const auto words = words_.getOrCompute(
        wordsKey, [&] { return computeWordActivations(graphs, mapIndices(sizeOf(graphs), getMatches)).words; });

    std::vector<float> z;
    for (int g = 0; g < sizeOf(graphs); ++g) {
        workers.throwIfCancelled();
        const ClassGraph& graph = *graphs[g];
        const auto computeCompounds = [&] {
            return graph.compounds.empty()
                       ? std::vector<NodeActivation>()
                       : computeCompoundActivations(graph, getObservation(), makeIndices(graph.nodeCount()));
        };
        const Fingerprint key = computeFingerprint(request.imageKey, request.graphKeys[g].graph, request.optionsKey);
        appendActivations(z, graph, (*words)[g], *compounds_.getOrCompute(key, computeCompounds),
                          model.options.svm.compoundFloor);
    }
    if (model.options.usesTexture()) {
        z.append_range(*textures_.getOrCompute(request.imageKey.combine(request.spaceKey),
                                               [&] { return computeTexture(getObservation().features, model.space); }));
    }
    return z;
}

void ActivationCache::beginRun() {
    matches_.beginPinning();
    words_.beginPinning();
    compounds_.beginPinning();
    textures_.beginPinning();
}

void ActivationCache::endRun() {
    // `matches_` is bounded, and a run that finds all of `words_` does not access it.
    words_.evictUnpinned();
    compounds_.evictUnpinned();
    textures_.evictUnpinned();
}

} // namespace partscope
