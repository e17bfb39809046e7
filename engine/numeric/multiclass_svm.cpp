#include "engine/numeric/multiclass_svm.h"

#include "engine/numeric/dot_products.h"
#include "engine/numeric/statistics.h"

#include <libsvm/svm.h>

#include <cmath>
#include <memory>
#include <mutex>
#include <ranges>

namespace partscope {
namespace {

/// libsvm's precomputed-kernel rows: a sample's 1-based index, then its kernel values. Shared by all binary SVMs.
std::vector<svm_node> createKernelRows(const Matrix& gram) {
    std::vector<svm_node> nodes;
    nodes.reserve((gram.columns + 2UZ) * gram.rows);
    for (int r = 0; r < gram.rows; ++r) {
        nodes.push_back({0, r + 1.0});
        for (int c = 0; c < gram.columns; ++c) {
            nodes.push_back({c + 1, gram(r, c)});
        }
        nodes.push_back({-1, 0});
    }
    return nodes;
}

std::vector<BinarySvm> createBinarySvms(MulticlassScheme scheme, int classCount) {
    std::vector<BinarySvm> binarySvms;
    for (int positiveClass = 0; positiveClass < classCount; ++positiveClass) {
        if (scheme == MulticlassScheme::OneVsRest) {
            binarySvms.push_back({positiveClass, BinarySvm::kRest});
            continue;
        }
        for (int negativeClass = positiveClass + 1; negativeClass < classCount; ++negativeClass) {
            binarySvms.push_back({positiveClass, negativeClass});
        }
    }
    return binarySvms;
}

void trainBinarySvm(BinarySvm& binarySvm, std::span<float> coefficients, std::span<svm_node> kernel,
                    const std::vector<int>& labels, const std::vector<int>& sampleIndices, float cost) {
    std::vector<int> subsetIndices;
    std::vector<svm_node*> rows;
    std::vector<double> signs;
    for (const int sampleIndex : sampleIndices) {
        const int label = labels[sampleIndex];
        const bool isPositive = label == binarySvm.positiveClass;
        if (isPositive || binarySvm.negativeClass == BinarySvm::kRest || label == binarySvm.negativeClass) {
            subsetIndices.push_back(sampleIndex);
            rows.push_back(&kernel[sampleIndex * (kernel.size() / coefficients.size())]);
            signs.push_back(isPositive ? 1 : -1);
        }
    }
    // A fold may contain only one of the two labels, for which libsvm has no decision function.
    if (std::ranges::adjacent_find(signs, std::not_equal_to()) == signs.end()) {
        binarySvm.bias = signs.empty() ? 0 : static_cast<float>(signs.front());
        return;
    }

    const svm_problem problem{sizeOf(subsetIndices), signs.data(), rows.data()};
    const svm_parameter parameters{
        .svm_type = C_SVC, .kernel_type = PRECOMPUTED, .cache_size = 40, .eps = 1e-3, .C = cost, .shrinking = 1};
    const auto destroyModel = [](svm_model* model) { svm_free_and_destroy_model(&model); };
    const std::unique_ptr<svm_model, decltype(destroyModel)> model(svm_train(&problem, &parameters));

    const double sign = model->label[0];
    binarySvm.bias = static_cast<float>(-sign * model->rho[0]);
    for (int s = 0; s < model->l; ++s) {
        coefficients[subsetIndices[model->sv_indices[s] - 1]] = static_cast<float>(sign * model->sv_coef[0][s]);
    }
}

} // namespace

std::vector<float> DualSvm::computeClassMargins(std::span<const float> kernelRow) const {
    const auto computeValue = [&](int m) { return dot(coefficients.row(m), kernelRow) + binarySvms[m].bias; };
    return partscope::computeClassMargins(binarySvms, mapIndices(sizeOf(binarySvms), computeValue), classCount);
}

DualSvm trainSvm(const Matrix& gram, const std::vector<int>& labels, const std::vector<int>& sampleIndices,
                 int classCount, MulticlassScheme scheme, float cost, const Workers& workers) {
    static std::once_flag printSetupFlag;
    std::call_once(printSetupFlag, svm_set_print_string_function, +[](const char*) {});

    DualSvm svm{classCount, createBinarySvms(scheme, classCount), {}};
    svm.coefficients = Matrix(sizeOf(svm.binarySvms), gram.rows);
    std::vector<svm_node> kernel = createKernelRows(gram);
    workers.forEach(sizeOf(svm.binarySvms), [&](int m) {
        trainBinarySvm(svm.binarySvms[m], svm.coefficients.row(m), kernel, labels, sampleIndices, cost);
    });
    return svm;
}

std::vector<float> computeClassMargins(const std::vector<BinarySvm>& binarySvms, std::span<const float> decisionValues,
                                       int classCount) {
    std::vector<float> margins(classCount);
    for (const auto& [svm, value] : std::views::zip(binarySvms, decisionValues)) {
        if (svm.negativeClass == BinarySvm::kRest) {
            margins[svm.positiveClass] = value;
        } else {
            const float vote = std::clamp(value, -1.F, 1.F) / (classCount - 1);
            margins[svm.positiveClass] += vote;
            margins[svm.negativeClass] -= vote;
        }
    }
    return margins;
}

float fitInverseTemperature(const Matrix& margins, const std::vector<int>& labels) {
    const double labelSmoothing = 1 / (static_cast<double>(margins.rows) / margins.columns + 2);
    // The loss is convex in the inverse temperature, so its derivative has one root, found by bisection.
    const auto computeDerivative = [&](float inverseTemperature) {
        double sum = 0;
        for (int r = 0; r < margins.rows; ++r) {
            const std::vector<float> probabilities = softmax(margins.row(r), inverseTemperature);
            for (int c = 0; c < margins.columns; ++c) {
                const double target = c == labels[r] ? 1 - labelSmoothing : labelSmoothing / (margins.columns - 1);
                sum += (probabilities[c] - target) * margins(r, c);
            }
        }
        return sum;
    };
    float low = 0.25F;
    float high = 32;
    for (int iteration = 0; iteration < 20; ++iteration) {
        const float middle = std::sqrt(low * high);
        (computeDerivative(middle) > 0 ? high : low) = middle;
    }
    return low;
}

} // namespace partscope
