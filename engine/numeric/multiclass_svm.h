#pragma once

#include "engine/core/matrix.h"
#include "engine/core/workers.h"

namespace partscope {

enum class MulticlassScheme { OneVsRest, OneVsOne };

/// The decision value is positive for `positiveClass`.
struct BinarySvm {
    static constexpr int kRest = -1;

    int positiveClass = 0;
    int negativeClass = kRest;
    float bias = 0;
};

/// A multi-class SVM in dual form: the decision value of binary SVM m is coefficients[m] . kernel(x, samples) + bias.
struct DualSvm {
    int classCount = 0;
    std::vector<BinarySvm> binarySvms;
    Matrix coefficients;

    std::vector<float> computeClassMargins(std::span<const float> kernelRow) const;
};

/// Trains with libsvm on the rows of `gram` in `sampleIndices`; all other samples get a coefficient of zero.
DualSvm trainSvm(const Matrix& gram, const std::vector<int>& labels, const std::vector<int>& sampleIndices,
                 int classCount, MulticlassScheme scheme, float cost, const Workers& workers);

/// One margin per class. One-vs-rest: the decision value. One-vs-one: the mean of the class's pairwise decision values,
/// each clamped to [-1, 1] as a soft vote.
std::vector<float> computeClassMargins(const std::vector<BinarySvm>& binarySvms, std::span<const float> decisionValues,
                                       int classCount);

/// The inverse temperature that minimises the cross-entropy of softmax(margins). Platt's smoothed targets keep it
/// finite when all samples are classified correctly. One factor for all classes preserves the argmax.
float fitInverseTemperature(const Matrix& margins, const std::vector<int>& labels);

} // namespace partscope
