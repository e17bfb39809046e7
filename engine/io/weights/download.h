#pragma once

// The only code that uses the network.

#include "engine/io/weights/installation.h"

#include <functional>

namespace partscope {

/// HF_ENDPOINT, or https://huggingface.co.
std::string getWeightsEndpoint();

/// Downloads the files that `directory` lacks or has corrupt, and verifies their SHA-256. Uses the system's proxy, and
/// requires a QCoreApplication. Throws Error with the cause. `onProgress` is called every 100 ms, and may throw to
/// cancel. A failed transfer writes nothing.
void downloadWeights(const PublishedWeights& weights, const std::filesystem::path& directory,
                     const std::function<void(double fraction)>& onProgress);

/// Deletes the files of `weights`, and `directory` if that leaves it empty. Returns false if there were none.
bool removeWeights(const PublishedWeights& weights, const std::filesystem::path& directory);

} // namespace partscope
