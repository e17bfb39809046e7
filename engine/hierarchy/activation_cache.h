#pragma once

#include "engine/core/lru_cache.h"
#include "engine/core/workers.h"
#include "engine/hierarchy/activations.h"

namespace partscope {

/// The hashes of the inputs of one class's graph.
struct GraphKeys {
    Fingerprint codebook;
    /// Also covers the calibration of the words.
    Fingerprint words;
    /// Covers all levels so far.
    Fingerprint graph;
};

/// Computes the vector Z of training and held-out images. Each part is cached by its inputs, so a change to one class
/// recomputes only the features of that class.
class ActivationCache {
public:
    struct Request {
        const ClassifierModel& model;
        /// The model's graphs, except that one learned from the image has leave-one-out means.
        Graphs graphs;
        const std::vector<GraphKeys>& graphKeys;
        Fingerprint spaceKey;
        /// A hash of the options of Stage::Activations.
        Fingerprint optionsKey;
        Fingerprint imageKey;
        /// Called at most once, on a cache miss.
        std::function<std::shared_ptr<const ImageFeatures>()> loadFeatures;
    };

    /// Thread-safe.
    std::vector<float> computeActivations(const Request& request, const Workers& workers);

    void beginRun();
    /// Evicts what the run has not used.
    void endRun();

private:
    struct CachedMatches : BestMatches {
        std::size_t byteCount() const { return (rowMaxima.size() + 2 * vectorMaxima.size()) * sizeof(float); }
    };

    /// Word frequencies depend on all codebooks, so they are recomputed from these when any of them changes.
    LruCache<CachedMatches> matches_{200UZ << 20U};
    LruCache<std::vector<WordActivations>> words_;
    LruCache<std::vector<NodeActivation>> compounds_;
    LruCache<std::vector<float>> textures_;
};

} // namespace partscope
