#pragma once

// The storage interfaces of the pretrained encoder, which engine/io implements.

#include "engine/core/fingerprint.h"

#include <bit>
#include <optional>
#include <string>
#include <vector>

namespace partscope {

/// The shape of a DINOv2 vision transformer.
struct TransformerConfig {
    int width = 0;
    int layerCount = 0;
    int headCount = 0;
    /// The output width of the feed-forward activation.
    int hiddenWidth = 0;
    /// In pixels.
    int patchSize = 0;
    /// The side of the grid of position embeddings, in tokens.
    int positionGridSide = 0;
    float layerNormEpsilon = 0;
    /// Otherwise the activation is GELU.
    bool usesSwiGlu = false;

    Fingerprint computeKey() const {
        return computeFingerprint(width, layerCount, headCount, hiddenWidth, patchSize, positionGridSide,
                                  std::bit_cast<std::uint32_t>(layerNormEpsilon), usesSwiGlu ? 1 : 0);
    }
};

/// The parameters of a transformer. Thread-safe.
class WeightSource {
public:
    virtual ~WeightSource() = default;

    virtual const TransformerConfig& config() const = 0;
    /// The SHA-256 of the weights file, in lowercase hexadecimal.
    virtual const std::string& hash() const = 0;
    /// Identifies the function that the transformer computes, for cache keys.
    Fingerprint computeKey() const { return computeFingerprint(hash(), config().computeKey()); }
    /// `name` is the publisher's. Throws Error unless the tensor exists and has `valueCount` finite values.
    virtual std::vector<float> readTensor(const std::string& name, long valueCount) const = 0;
};

/// Persistent storage for encoded images. Entries may disappear at any time, and failures are ignored. Thread-safe.
class FeatureCache {
public:
    virtual ~FeatureCache() = default;

    virtual std::optional<std::string> readEntry(Fingerprint key) = 0;
    virtual void writeEntry(Fingerprint key, std::string_view bytes) = 0;
};

} // namespace partscope
