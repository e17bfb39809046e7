// Single-threaded benchmarks of the engine library. Prints one number per line, which speed.py parses.

#include "engine/core/random.h"
#include "engine/crf/detector.h"
#include "engine/crf/trainer.h"
#include "engine/features/handcrafted/cell_features.h"
#include "engine/features/image_pyramid.h"
#include "engine/features/pretrained/transformer.h"
#include "engine/hierarchy/classifier.h"
#include "engine/hierarchy/trainer.h"
#include "engine/io/classifier_file.h"
#include "engine/io/detector_file.h"
#include "engine/io/labels/label_set.h"
#include "engine/io/weights/installation.h"

#include <ctime>
#include <iostream>
#include <print>

using namespace partscope;
namespace fs = std::filesystem;

namespace {

double measureCpuSeconds(const std::function<void()>& function) {
    const std::clock_t start = std::clock();
    function();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Prints mean CPU milliseconds per image, excluding decoding.
void printTimePerImage(const fs::path& directory, const std::function<void(Image)>& processImage) {
    std::vector<std::string> warnings;
    const std::vector<fs::path> paths = listImagesRecursively(directory, warnings);
    double seconds = 0;
    for (const fs::path& path : paths) {
        Image image = readImage(path);
        seconds += measureCpuSeconds([&] { processImage(std::move(image)); });
    }
    std::println("{:g}", 1000 * seconds / sizeOf(paths));
}

/// Prints the CPU seconds to train without the last image, then to retrain incrementally with it.
template <class Trainer, class Request>
void printRetrainingTimes(Request request) {
    request.dataset.heldOut.clear();
    if constexpr (requires { request.isIncremental; }) {
        request.isIncremental = true;
    }
    Request subsetRequest = request;
    subsetRequest.dataset.train.pop_back();
    Trainer trainer(readImage);
    Observer nullObserver;
    for (const Request* currentRequest : {&subsetRequest, &request}) {
        std::println("{:g}", measureCpuSeconds([&] { trainer.train(*currentRequest, Workers(1), nullObserver); }));
    }
}

/// Prints peak throughput in 10^9 operations per second; one call of `kernel` performs `operationCount`.
void printRate(double operationCount, const std::function<void()>& kernel) {
    double minSeconds = 1;
    for (int repetition = 0; repetition < 100; ++repetition) {
        minSeconds = std::min(minSeconds, measureCpuSeconds(kernel));
    }
    std::println("{:g}", operationCount / minSeconds / 1e9);
}

/// Multiply-add rates of filter correlation, the global kernel and word matching; then the pixel rate of cell
/// histograms.
void printKernelRates() {
    const QuantizedFeatureMap map({128, 86}, 32);
    const QuantizedFilter filter(FeatureMap({7, 9}, 32));
    printRate(120. * 78 * 7 * 9 * 32, [&] { correlateFilter(map, filter, 0, 0, 0, {120, 78}); });
    const Matrix windows(96, 256, 1);
    const QuantizedMatrix landmarks(Matrix(4000, 256, 1));
    printRate(96. * 256 * 4000, [&] { multiplyQuantized(windows, landmarks); });
    const Matrix words(400, 96, 1);
    const QuantizedMatrix regions(Matrix(2100, 96, 1));
    printRate(400. * 96 * 2100, [&] { findBestMatches(words, {}, regions); });
    Image noiseImage(768, 516);
    std::ranges::generate(noiseImage.pixels, [random = Random(0)]() mutable { return random.nextBits(); });
    printRate(768. * 516, [&] { computeCellHistograms(noiseImage, 6); });
}

} // namespace

int main(int argc, char** argv) try {
    disableOpenCvThreading();
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const auto isCommand = [&](const char* command, int pathCount) {
        return sizeOf(arguments) == 1 + pathCount && arguments[0] == command;
    };
    if (isCommand("detect", 2)) {
        const Detector detector(loadDetector(arguments[1])->model);
        printTimePerImage(arguments[2],
                          [&](Image image) { detector.detect(std::move(image), Detector::OutputMode::All); });
    } else if (isCommand("classify", 2)) {
        const Classifier classifier(loadClassifierModel(arguments[1]));
        printTimePerImage(arguments[2], [&](const Image& image) { classifier.classify(image); });
    } else if (isCommand("detector-again", 1)) {
        printRetrainingTimes<DetectorTrainer>(DetectorRequest{openBoxData(arguments[1], Workers())});
    } else if (isCommand("classifier-again", 1)) {
        printRetrainingTimes<ClassifierTrainer>(ClassifierRequest{openClassFolders(arguments[1])});
    } else if (isCommand("encode", 1)) {
        const VisionTransformer transformer(requireEncoder(openEncoder()).weights());
        for (const int side : {224, 336}) {
            const Image image = resizeImage(readImage(arguments[1]), side, side);
            std::println("{:g}", 1000 * std::ranges::min(mapIndices(4, [&](int /*index*/) {
                                     return measureCpuSeconds([&] { transformer.computeTokens(image); });
                                 })));
        }
    } else if (isCommand("kernels", 0)) {
        printKernelRates();
    } else {
        std::println(stderr, "usage: library_bench (detect|classify MODEL DIRECTORY | detector-again|classifier-again "
                             "DATA | encode IMAGE | kernels)");
        return 2;
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
