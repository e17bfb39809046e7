#pragma once

// Nonparametric belief propagation (Scalzo and Piater, section 4): one upward sweep and an optional downward sweep.
//
// Message, with outlier weight w: m_ij(x_j) = w + (1 - w) * integral of psi(x_j | x_i) c_ij(x_i) dx_i
// Cavity: c_ij(x_i) = phi_i(x_i) prod_{k != j} m_ki(x_i)
// Belief: b_i(x_i) = phi_i(x_i) prod_k m_ki(x_i)

#include "engine/hierarchy/class_graph.h"
#include "engine/hierarchy/options.h"
#include "engine/numeric/kde.h"

namespace partscope {

/// The standard deviation of an observed region's kernel (Sigma in eq. 4), in units of the region's radius.
inline constexpr float kObservationDeviation = 0.25F;

/// The observation potentials phi.
class Evidence {
public:
    virtual ~Evidence() = default;
    /// For each word, one kernel on each of its best-matching regions.
    virtual std::vector<Kde> computeWordPotentials(const std::vector<int>& words, int maxKernelCount) const = 0;
    /// Compounds have no region detector, so their potential is evaluated lazily: each kernel of proposals[i] is
    /// multiplied by the observation weight of compounds[i] for the patch at the kernel's pose.
    virtual void applyPotentials(const std::vector<int>& compounds, std::vector<Kde>& proposals) const = 0;
};

/// Eq. 7: translates each kernel of `belief` by each component mean of `conditional`, in the kernel's frame. Potentials
/// are defined up to a factor, chosen so that a kernel of width kObservationDeviation keeps its height.
Kde computeMessage(const Kde& belief, const GaussianMixture& conditional, float outlierWeight);

/// The product of the messages from the children of `compound`, before its observation potential is applied.
Kde proposeCompound(const Compound& compound, const std::vector<Kde>& beliefs,
                    const ClassifierOptions::Propagation& options);

/// The belief of each node given its descendants. Empty for nodes that `requestedNodes` do not depend on.
std::vector<Kde> propagateUp(const ClassGraph& graph, const Evidence& evidence,
                             const ClassifierOptions::Propagation& options, const std::vector<int>& requestedNodes);

/// Converts upward `beliefs` to marginals. The message from a parent to a child excludes that child's message.
std::vector<Kde> propagateDown(const ClassGraph& graph, const Evidence& evidence,
                               const ClassifierOptions::Propagation& options, const std::vector<Kde>& beliefs);

} // namespace partscope
