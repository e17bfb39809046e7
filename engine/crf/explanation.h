#pragma once

// Score attribution, tracing of missed objects, and model ablation.

#include "engine/crf/detector.h"

#include <set>

namespace partscope {

struct ScoreTerm {
    std::string name;
    float margin = 0;
};

enum class Attribution { ByDescriptor, ByNode, ByEdge };

/// Decomposes the uncalibrated margin of one window into a sum: the filter's term, a baseline, and a term for each
/// component of the CRF. Descriptors get their Shapley values. Nodes and edges get their leave-one-out effects,
/// followed by their interaction. `features` is the window's feature vector, and has no rows if the class has no CRF.
std::vector<ScoreTerm> computeScoreTerms(const DetectorModel& model, int classIndex, float filterScore,
                                         const Matrix& features, Attribution attribution);

/// The cascade stage that a ground-truth object reached.
struct ObjectTrace {
    enum class Stage {
        UnknownClass,
        Size,
        Filter,
        Candidates,
        Localisation,
        Suppression,
        MatchedOtherObject,
        OtherClass,
        Threshold
    };

    Annotation object;
    /// The first stage that rejected the object. For Threshold, it is detected if `value` reaches the threshold.
    Stage stage = Stage::Threshold;
    /// The actual and required size, filter score, IoU or probability at `stage`.
    float value = 0;
    float requiredValue = 0;
    /// For Suppression and OtherClass, the class of the higher-scoring box.
    int winningClassIndex = -1;
};

/// Records the maximum filter score on each object during the scan, which CascadeResult does not store.
class CascadeTracer {
public:
    CascadeTracer(const DetectorModel& model, const Annotations& objects);

    void recordScores(int classIndex, const Matrix& scores, const Box& firstBox, const Box& lastBox);
    void recordScores(const TokenScan& scan, Size imageSize);
    std::vector<ObjectTrace> computeTraces(const CascadeResult& cascade) const {
        return mapIndices(sizeOf(objects_), [&](int index) { return traceObject(index, cascade); });
    }

private:
    ObjectTrace traceObject(int index, const CascadeResult& cascade) const;
    /// For an object that no detection of its class matches.
    ObjectTrace traceMissedObject(int index, int classIndex, const CascadeResult& cascade) const;

    const DetectorModel& model_;
    Annotations annotations_;
    /// The annotations that are not difficult, crowd or empty.
    Annotations objects_;
    std::vector<float> bestScores_;
};

struct Ablation {
    /// Indices into getDetectorDescriptors().
    std::set<int> descriptors;
    std::set<int> nodes;
    std::set<NodePair> edges;

    bool hasEffect() const { return !descriptors.empty() || !nodes.empty() || !edges.empty(); }
};

/// Does not retrain. An ablated descriptor is replaced by its mean; an ablated node loses its unary weights and edges.
DetectorModel ablateModel(DetectorModel model, const Ablation& ablation);

} // namespace partscope
