#include "engine/crf/graph/kernel_training.h"

#include "engine/numeric/kernel_solver.h"
#include "engine/numeric/statistics.h"

#include <map>
#include <set>

namespace partscope {
namespace {

constexpr int kSamplesPerComponent = 5;
constexpr int kMaxTestCount = 300;

/// `componentCount` includes the geometry features. The rows of `vectors` are in random order.
NodeSubspace fitNodeSubspace(const Matrix& vectors, std::vector<ColumnRange> ranges, int componentCount, float gamma) {
    constexpr int kGeometryLength = WindowFeatureSpace::kGeometryLength;

    const int testCount = std::min(kMaxTestCount, (vectors.rows + 3) / 4);
    const int fitCount = std::min(vectors.rows - testCount, kSamplesPerComponent * componentCount);
    const Matrix testSamples = gatherColumnRanges(vectors.sliceRows(fitCount, testCount), ranges);
    const auto computeScale = [&](const Matrix& points) {
        return static_cast<float>(std::sqrt(gamma / sumOf(computeColumnMoments(points), 0.01, &Moments::variance)));
    };
    const int axisCount =
        componentCount > 0 ? std::min(std::max(1, componentCount - kGeometryLength), fitCount - 1) : 0;
    const ColumnRange geometryRange{vectors.columns - kGeometryLength, kGeometryLength};
    if (axisCount <= 0 || axisCount >= testSamples.columns) {
        ranges.push_back(geometryRange);
        return {std::move(ranges), {}, computeScale(testSamples)};
    }
    // Projection shortens the distances between unseen windows, so the scale is estimated on windows that were not
    // fitted.
    Projection appearance = fitSubspace(gatherColumnRanges(vectors.sliceRows(0, fitCount), ranges), axisCount);
    scaleValues(appearance.axes.values, computeScale(appearance.transform(testSamples)));

    // The geometry features are centred, but not projected.
    Projection projection{appearance.mean, Matrix(axisCount + kGeometryLength, testSamples.columns + kGeometryLength)};
    projection.mean.append_range(computeColumnMeans(gatherColumnRanges(vectors, {&geometryRange, 1})));
    for (int r = 0; r < axisCount; ++r) {
        projection.axes.setRow(r, appearance.axes.row(r));
    }
    for (int g = 0; g < kGeometryLength; ++g) {
        projection.axes(axisCount + g, testSamples.columns + g) = 1;
    }
    ranges.push_back(geometryRange);
    return {std::move(ranges), std::move(projection)};
}

KernelMachine fitBoxRegression(const WindowPool& pool, const Matrix& poolPoints,
                               const std::vector<int>& windowIndices) {
    constexpr float kCost = 3;
    // Compensates for the shrinkage of ridge regression on unseen windows.
    constexpr float kGain = 1.2F;
    const Matrix points = poolPoints.gatherRows(windowIndices);
    const GramMatrix gram(points);
    Matrix duals;
    for (int d = 0; d < sizeOf(BoxDelta()); ++d) {
        KernelSolver solver(gram, 0);
        solver.solveDual(mapToVector(windowIndices,
                                     [&](int w) {
                                         return LossConstraint{LossConstraint::Kind::Equality,
                                                               kGain * pool.windows()[w].delta[d], kCost};
                                     }),
                         8, 0.01F);
        duals.appendRow(solver.duals);
    }
    return KernelMachine::fromDuals(KernelMachine::Kernel::Gaussian, points, duals, std::vector<float>(duals.rows));
}

} // namespace

std::vector<int> assignFolds(const WindowPool& pool) {
    const std::set imageGroups(std::from_range, pool.windows() | std::views::transform(&PoolWindow::imageGroup));
    // Groups are assigned round-robin, so that the folds are balanced.
    std::map<Fingerprint, int> foldByGroup;
    return mapToVector(pool.windows(), [&](const PoolWindow& window) {
        const Fingerprint group = sizeOf(imageGroups) >= 2 * kFoldCount ? window.imageGroup : window.objectGroup;
        return foldByGroup.try_emplace(group, sizeOf(foldByGroup) % kFoldCount).first->second;
    });
}

std::vector<NodeSubspace> fitNodeSubspaces(const WindowPool& pool, const std::vector<CrfNode>& nodes,
                                           const BlockLayout& layout, const DetectorOptions& options,
                                           const Workers& workers) {
    const DetectorOptions::NodeSvms& svms = options.svms;
    const int sampleCount =
        kSamplesPerComponent * std::max(svms.globalComponentCount, svms.localComponentCount) + kMaxTestCount;
    const Matrix vectors =
        pool.gatherFeatures(Random("subspace").sampleWithoutReplacement(sizeOf(pool.windows()), sampleCount));
    const std::vector<DescriptorFamily> families = listDescriptorFamilies(options);
    // In reverse, so that the largest task starts first.
    std::vector<NodeSubspace> subspaces = workers.map(sizeOf(families) * sizeOf(nodes), [&](int i) {
        const auto [familyIndex, nodeIndex] = std::div(i, sizeOf(nodes));
        const int componentCount = nodeIndex == 0 ? svms.globalComponentCount : svms.localComponentCount;
        return fitNodeSubspace(vectors,
                               listNodeColumns(nodes.rbegin()[nodeIndex], layout, families.rbegin()[familyIndex]),
                               componentCount, svms.gamma);
    });
    std::ranges::reverse(subspaces);
    return subspaces;
}

WindowPoints projectPool(const WindowPool& pool, const std::vector<NodeSubspace>& subspaces, const Workers& workers) {
    constexpr int kBatchSize = 48;
    const std::vector<int> indices = makeIndices(sizeOf(pool.windows()));
    WindowPoints points = mapToVector(
        subspaces, [&](const NodeSubspace& subspace) { return Matrix(sizeOf(indices), subspace.dimensionCount()); });
    const auto batches = indices | std::views::chunk(kBatchSize);
    workers.forEach(sizeOf(batches), [&](int b) {
        const Matrix vectors = pool.gatherFeatures(batches[b]);
        for (int s = 0; s < sizeOf(subspaces); ++s) {
            std::ranges::copy(subspaces[s].projectWindows(vectors).values, &points[s](b * kBatchSize, 0));
        }
    });
    return points;
}

SvmProblem::SvmProblem(const WindowPool& pool, const std::vector<int>& poolFolds, const ClassSample& sample,
                       int classIndex)
    : windowIndices(sample.windowIndices),
      targets(mapToVector(windowIndices, [&](int w) { return pool.windows()[w].computeTarget(classIndex); })),
      folds(gatherByIndex(poolFolds, windowIndices)) {}

bool SvmProblem::hasBothLabels() const {
    return !targets.empty() && std::ranges::max(targets) > 0.4 && std::ranges::min(targets) < -0.4;
}

bool SvmProblem::canCrossValidate() const {
    return std::ranges::to<std::set>(
               gatherByIndex(folds, filterIndices(sizeOf(folds), [&](int i) { return targets[i] == 1; })))
               .size() > 1;
}

SvmFit fitNodeSvm(const SvmProblem& problem, const Matrix& poolPoints, float cost) {
    // The margin of a window that is far from every landmark.
    constexpr float kBias = -1;
    const Matrix points = poolPoints.gatherRows(problem.windowIndices);
    const GramMatrix gram(points);
    const auto createConstraints = [&](int heldOutFold) {
        return mapIndices(points.rows, [&](int i) {
            return problem.folds[i] == heldOutFold ? LossConstraint()
                                                   : LossConstraint::fromMargin(problem.targets[i], cost);
        });
    };
    KernelSolver solver(gram, kBias);
    solver.solveDual(createConstraints(-1), 12, 0.05F);
    Matrix duals;
    duals.appendRow(solver.duals);
    SvmFit fit{KernelMachine::fromDuals(KernelMachine::Kernel::Gaussian, points, duals, {kBias}), solver.outputs};
    for (int fold = 0; fold < kFoldCount && problem.canCrossValidate(); ++fold) {
        KernelSolver foldSolver = solver;
        foldSolver.solveDual(createConstraints(fold), 6, 0.1F);
        for (int i = 0; i < points.rows; ++i) {
            fit.heldOutMargins[i] = problem.folds[i] == fold ? foldSolver.outputs[i] : fit.heldOutMargins[i];
        }
    }
    return fit;
}

std::vector<BoxRegressor> fitBoxRegressors(const WindowPool& pool, const Matrix& poolPoints, int subspaceIndex,
                                           int classCount, const Workers& workers) {
    constexpr int kMaxWindowCount = 3000;
    constexpr float kMinIou = 0.45F;
    std::vector<std::vector<int>> indicesByClass(classCount);
    for (const auto& [w, window] : std::views::enumerate(pool.windows())) {
        if (window.maxIou() > kMinIou) {
            indicesByClass[argmax(window.classIous)].push_back(w);
        }
    }
    std::vector<BoxRegressor> regressors;
    std::vector<std::vector<int>> groups;
    for (int c = 0; c < classCount; ++c) {
        if (groups.empty() || sizeOf(groups.back()) + sizeOf(indicesByClass[c]) > kMaxWindowCount) {
            groups.emplace_back();
            regressors.push_back({.subspaceIndex = subspaceIndex});
        }
        groups.back().append_range(Random("regression").sampleElements(indicesByClass[c], kMaxWindowCount));
        regressors.back().classIndices.push_back(c);
    }
    workers.forEach(sizeOf(groups),
                    [&](int g) { regressors[g].machine = fitBoxRegression(pool, poolPoints, groups[g]); });
    return regressors;
}

} // namespace partscope
