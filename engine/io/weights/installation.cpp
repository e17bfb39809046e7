#include "engine/io/weights/installation.h"

#include "engine/core/result.h"
#include "engine/io/files.h"
#include "engine/io/weights/disk_cache.h"
#include "engine/io/weights/safetensors.h"

#include <QStandardPaths>

#include <format>

namespace partscope {
namespace {

std::shared_ptr<const TokenEncoder> createEncoder(const std::filesystem::path& directory) {
    return std::make_shared<TokenEncoder>(openWeightFiles(directory),
                                          std::make_shared<DiskCache>(DiskCache::getDefaultDirectory()));
}

bool areWeightsDownloaded() {
    std::error_code error;
    return std::filesystem::exists(getWeightsDownloadDirectory() / kWeightsFileName, error);
}

} // namespace

std::filesystem::path getWeightsDownloadDirectory() {
    return toPath(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation)) / "partscope" / "weights" /
           "dinov2-small";
}

std::filesystem::path findWeightsDirectory() {
    const std::filesystem::path directory = qgetenv("PARTSCOPE_WEIGHTS").toStdString();
    return directory.empty() && areWeightsDownloaded() ? getWeightsDownloadDirectory() : directory;
}

std::shared_ptr<const TokenEncoder> openEncoder() {
    const std::filesystem::path directory = findWeightsDirectory();
    const auto encoder = tryInvoke([&] { return directory.empty() ? nullptr : createEncoder(directory); });
    if (!encoder) {
        const bool isDownloaded = directory == getWeightsDownloadDirectory();
        throw Error(encoder.error() + (isDownloaded ? R"(; "partscope weights download" repairs the weights)"
                                                    : "; PARTSCOPE_WEIGHTS names these weights"));
    }
    return *encoder;
}

std::shared_ptr<const PretrainedExtractor> openModelExtractor(const std::filesystem::path& modelPath,
                                                              const WeightsReference& weights, int tokenCount) {
    const std::string& hash = weights.hash;
    auto encoder = openEncoder();
    const auto isMatch = [&] { return encoder && WeightsReference::fromEncoder(*encoder) == weights; };
    if (!isMatch() && areWeightsDownloaded()) {
        encoder = createEncoder(getWeightsDownloadDirectory());
    }
    if (isMatch()) {
        return std::make_shared<PretrainedExtractor>(encoder, tokenCount);
    }
    if (encoder && encoder->weights().hash() == hash) {
        throw Error(
            std::format("{}: the model was trained with another {} than that in {}: restore the publisher's file",
                        modelPath.string(), kWeightsConfigName, findWeightsDirectory().string()));
    }
    const bool isDefault = hash == kDefaultWeights.files.back().sha256;
    throw Error(std::format("{}: the model needs the pretrained weights {}, {}: {}", modelPath.string(),
                            isDefault ? std::string(kDefaultWeights.repository) : "with SHA-256 " + hash,
                            encoder ? "which differ from those in " + findWeightsDirectory().string()
                                    : "which are not installed",
                            isDefault ? kWeightsRemedy : "set PARTSCOPE_WEIGHTS to their directory"));
}

} // namespace partscope
