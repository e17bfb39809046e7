#include "engine/hierarchy/class_learning.h"

#include "engine/core/text.h"
#include "engine/features/handcrafted/patch.h"
#include "engine/hierarchy/image_evidence.h"
#include "engine/numeric/kmeans.h"
#include "engine/numeric/statistics.h"

#include <format>

namespace partscope {
namespace {

constexpr int kMinClusterSize = 12;

/// The input of k-means: an equal number of regions from each image.
struct RegionSamples {
    Matrix descriptors;
    std::vector<int> imageIndices;
    std::vector<Image> patches;
    int patchSide = 16;
};

RegionSamples sampleRegions(const ClassTask& task) {
    const int samplesPerImage = std::max(1, task.options.codebook.sampleCount / sizeOf(task.images));
    RegionSamples samples;
    std::vector<AffineFrame> frames;
    for (int imageIndex = 0; imageIndex < sizeOf(task.images); ++imageIndex) {
        const ImageFeatures& features = *task.images[imageIndex];
        Random random(task.seed, "samples", imageIndex);
        for (const int regionIndex : random.sampleWithoutReplacement(sizeOf(features.regions), samplesPerImage)) {
            samples.descriptors.appendRow(features.descriptors.row(regionIndex));
            samples.imageIndices.push_back(imageIndex);
            frames.push_back(features.regions[regionIndex]);
        }
    }
    // A token depends on its surroundings, without which its patch is hard to recognise.
    const float contextScale = task.options.usesPretrained() ? 2.5F : 1;
    samples.patchSide = task.options.usesPretrained() ? Patch::kMaxSide : samples.patchSide;
    samples.patches = task.workers.map(sizeOf(frames), [&](int s) {
        return Patch(task.images[samples.imageIndices[s]]->source.pyramid(),
                     {frames[s].centre, contextScale * frames[s].pose}, samples.patchSide)
            .toImage();
    });
    return samples;
}

/// The sample indices of each non-empty cluster, in descending order of cluster size.
using Clusters = std::vector<std::vector<int>>;

Clusters collectClusters(const KMeans& clustering) {
    Clusters clusters(clustering.centres().rows);
    for (int s = 0; s < sizeOf(clustering.assignments()); ++s) {
        clusters[clustering.assignments()[s]].push_back(s);
    }
    std::erase_if(clusters, [](const std::vector<int>& members) { return members.empty(); });
    std::ranges::stable_sort(clusters, std::greater(), &std::vector<int>::size);
    return clusters;
}

Image computeMeanPatch(const RegionSamples& samples, const std::vector<int>& members) {
    std::vector<Colour> sums(samples.patchSide * samples.patchSide);
    for (const int member : members) {
        for (int i = 0; i < sizeOf(sums); ++i) {
            sums[i] = sums[i] + Colour::unpack(samples.patches[member].pixels[i]);
        }
    }
    Image mean(samples.patchSide, samples.patchSide);
    std::ranges::transform(sums, mean.pixels.begin(), [&](Colour sum) { return (1.F / sizeOf(members) * sum).pack(); });
    return mean;
}

PatchAtlas renderCentralMembers(const RegionSamples& samples, const KMeans& clustering, const Clusters& clusters) {
    PatchAtlas atlas{samples.patchSide,
                     Image(CodebookRecord::kExampleCount * samples.patchSide, sizeOf(clusters) * samples.patchSide)};
    for (int word = 0; word < sizeOf(clusters); ++word) {
        std::vector<int> sortedMembers = clusters[word];
        std::ranges::stable_sort(sortedMembers, {}, [&](int s) { return clustering.computeSquaredDistance(s); });
        for (int i = 0; i < std::min(sizeOf(sortedMembers), CodebookRecord::kExampleCount); ++i) {
            atlas.image.paste(samples.patches[sortedMembers[i]], i * samples.patchSide, word * samples.patchSide);
        }
    }
    return atlas;
}

TrainedClass createFirstLevel(const ClassTask& task, const RegionSamples& samples, const Clusters& clusters,
                              CodebookRecord record) {
    ClassGraph graph{.name = task.name, .wordCount = sizeOf(clusters), .offsets = std::vector<float>(clusters.size())};
    for (const std::vector<int>& members : clusters) {
        const Matrix descriptors = samples.descriptors.gatherRows(members);
        const std::vector<float> mean = computeTrimmedMean(descriptors, 0);
        graph.means.appendRow(mean);
        graph.variances.appendRow(computeVariance(descriptors, mean));
        record.memberCounts.push_back(sizeOf(members));
        record.meanPatches.push_back(computeMeanPatch(samples, members));
    }
    return {std::move(graph), {sizeOf(task.images), std::make_shared<CodebookRecord>(std::move(record))}};
}

Matrix computeLeaveOneOutMeans(int imageIndex, const RegionSamples& samples, const Clusters& clusters,
                               const Matrix& means) {
    Matrix result = means;
    for (int word = 0; word < sizeOf(clusters); ++word) {
        const auto excluded =
            filterToVector(clusters[word], [&](int s) { return samples.imageIndices[s] == imageIndex; });
        const int remainingCount = sizeOf(clusters[word]) - sizeOf(excluded);
        // If all members are from this image, the mean is unchanged.
        for (int i = 0; i < sizeOf(excluded) && remainingCount > 0; ++i) {
            addScaled(result.row(word), 1.F / remainingCount, means.row(word));
            addScaled(result.row(word), -1.F / remainingCount, samples.descriptors.row(excluded[i]));
        }
    }
    return result;
}

/// Sets the temperature from each word's best match in each of the class's images.
void fitTemperature(const ClassTask& task, TrainedClass& trainedClass) {
    Matrix maxima(sizeOf(task.images), trainedClass.graph.wordCount);
    task.workers.forEach(maxima.rows, [&](int imageIndex) {
        const Observation observation{*task.images[imageIndex], task.space, task.options};
        maxima.setRow(imageIndex, observation.matchWords(trainedClass.createLeaveOneOutGraph(imageIndex)).rowMaxima);
    });
    const double meanVariance = sumOf(computeColumnMoments(maxima), 0.0, &Moments::variance) / maxima.columns;
    constexpr float kMinTemperature = 0.03F;
    trainedClass.graph.temperature = std::max(static_cast<float>(std::sqrt(meanVariance)), kMinTemperature);
    trainedClass.wordMaxima = std::make_shared<Matrix>(std::move(maxima));
}

/// The size that maximises BIC grows with the dimension and the sample count, so both are bounded.
int selectSizeByBic(const ClassTask& task, const RegionSamples& samples, CodebookRecord& record) {
    constexpr std::array kSizes{8, 16, 24, 32, 48, 64, 96, 128, 192, 256};
    const Matrix subset = samples.descriptors.gatherRows(
        Random(task.seed, "bic").sampleWithoutReplacement(samples.descriptors.rows, 4000));
    const Matrix descriptors = fitPca(subset, 24, 0).transform(subset);
    for (const int size : kSizes) {
        if (size > kSizes.front() && size * kMinClusterSize > descriptors.rows) {
            break;
        }
        KMeans clustering(descriptors, size, Random(task.seed, "bic", size));
        for (int i = 0; i < task.options.codebook.maxIterationCount && clustering.iterate(task.workers) > 0; ++i) {
        }
        record.bicCurve.push_back({size, clustering.computeBic()});
        const auto createPreview = [&] { return createFirstLevel(task, samples, collectClusters(clustering), record); };
        const std::string step = "BIC with " + formatCount(size, "word");
        task.onStepFinished(0.3 * size / kSizes.back(), step, {Activity::Kind::Codebook}, createPreview);
    }
    return std::ranges::max(record.bicCurve, {}, &BicPoint::bic).wordCount;
}

} // namespace

TrainedClass learnCodebook(const ClassTask& task) {
    const auto& options = task.options.codebook;
    RegionSamples samples = sampleRegions(task);
    CodebookRecord record;
    const int size = options.wordCount > 0 ? options.wordCount : selectSizeByBic(task, samples, record);

    KMeans clustering(samples.descriptors, std::clamp(samples.descriptors.rows / kMinClusterSize, 1, size),
                      Random(task.seed, "words"));
    const auto createPreview = [&] { return createFirstLevel(task, samples, collectClusters(clustering), record); };
    for (int i = 1, reassignedCount = 1; i <= options.maxIterationCount && reassignedCount > 0; ++i) {
        reassignedCount = clustering.iterate(task.workers);
        record.distortions.push_back(static_cast<float>(clustering.computeInertia() / samples.descriptors.rows));
        const auto step = std::format("k-means iteration {}, {} reassigned", i, formatCount(reassignedCount, "region"));
        task.onStepFinished(0.3 + 0.6 * i / options.maxIterationCount, step, {Activity::Kind::Codebook}, createPreview);
    }

    const Clusters clusters = collectClusters(clustering);
    record.examples = renderCentralMembers(samples, clustering, clusters);
    TrainedClass trainedClass = createFirstLevel(task, samples, clusters, std::move(record));
    if (options.leaveOneOut) {
        auto means = task.workers.map(sizeOf(task.images), [&](int imageIndex) {
            return computeLeaveOneOutMeans(imageIndex, samples, clusters, trainedClass.graph.means);
        });
        trainedClass.leaveOneOutMeans.push_back(std::make_shared<std::vector<Matrix>>(std::move(means)));
    }
    fitTemperature(task, trainedClass);
    return trainedClass;
}

ClassGraph TrainedClass::createLeaveOneOutGraph(int imageIndex) const {
    ClassGraph result = graph;
    auto destination = result.means.values.begin();
    for (const auto& levelMeans : leaveOneOutMeans) {
        // The higher levels are learned from a prefix of the codebook's images.
        if (imageIndex < sizeOf(*levelMeans)) {
            destination = std::ranges::copy((*levelMeans)[imageIndex].values, destination).out;
        }
    }
    return result;
}

} // namespace partscope
