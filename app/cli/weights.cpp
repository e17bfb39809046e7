#include "app/cli/commands.h"
#include "engine/io/weights/disk_cache.h"
#include "engine/io/weights/download.h"

#include <QCoreApplication>

#include <format>

namespace partscope {

void runWeightsDownload(const WeightsArguments& /*arguments*/, const CommandContext& context) {
    int argumentCount = 0;
    const QCoreApplication application(argumentCount, nullptr);
    const std::filesystem::path directory = getWeightsDownloadDirectory();
    bool hasStarted = false;
    downloadWeights(kDefaultWeights, directory, [&](double fraction) {
        if (!std::exchange(hasStarted, true)) {
            context.terminal.printMessage(std::format("Downloading {} ({:.0f} MB, {} licence) from {}",
                                                      kDefaultWeights.repository, kDefaultWeights.byteCount() / 1e6,
                                                      kDefaultWeights.licence, getWeightsEndpoint()));
        }
        context.terminal.onStepFinished(
            {{{"Downloading"}}, 0, fraction, std::format("{:.0f} MB", fraction * kDefaultWeights.byteCount() / 1e6)},
            {});
    });
    context.terminal.printMessage(
        std::format("The weights are {}installed in {}", hasStarted ? "" : "already ", directory.string()));
    if (findWeightsDirectory() != directory) {
        context.terminal.printMessage("note: training uses PARTSCOPE_WEIGHTS instead, which is " +
                                      findWeightsDirectory().string());
    }
}

void runWeightsList(const WeightsArguments& /*arguments*/, const CommandContext& context) {
    const std::filesystem::path directory = findWeightsDirectory();
    if (directory.empty()) {
        context.terminal.printMessage("No weights are installed: " + std::string(kWeightsRemedy));
        return;
    }
    const auto encoder = openEncoder();
    encoder->loadWeights();
    const WeightSource& weights = encoder->weights();
    const bool isDefault = weights.hash() == kDefaultWeights.files.back().sha256;
    const std::string name =
        isDefault ? std::format("{} ({} licence)", kDefaultWeights.repository, kDefaultWeights.licence) : "DINOv2";
    context.terminal.printOutput(replaceControlCharacters(
        std::format("{}: {} layers of width {}\n  Directory: {}\n  SHA-256: {}\n  Feature cache: {}\n", name,
                    weights.config().layerCount, weights.config().width, directory.string(), weights.hash(),
                    DiskCache::getDefaultDirectory().string())));
}

void runWeightsRemove(const WeightsArguments& /*arguments*/, const CommandContext& context) {
    const std::filesystem::path directory = getWeightsDownloadDirectory();
    context.terminal.printMessage((removeWeights(kDefaultWeights, directory) ? "Removed the weights from "
                                                                             : "There are no downloaded weights in ") +
                                  directory.string());
}

} // namespace partscope
