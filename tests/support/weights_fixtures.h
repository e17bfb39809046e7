#pragma once

#include "engine/features/pretrained/weights.h"

#include <QHash>
#include <QTcpServer>

#include <filesystem>
#include <map>

namespace partscope {

using Tensors = std::map<std::string, std::vector<float>>;

/// Writes a small DINOv2 model with random weights to `directory`, and returns its tensors. It has 2 layers of width 96
/// with 3 heads, patches of 4 pixels, and a 3 x 3 position grid.
Tensors writeRandomWeights(const std::filesystem::path& directory, bool usesSwiGlu = false, int seed = 0);

/// Where scripts/test downloads the real weights.
std::filesystem::path getRealWeightsDirectory();

#define SKIP_WITHOUT_REAL_WEIGHTS()                                                                                    \
    if (!std::filesystem::exists(getRealWeightsDirectory() / "model.safetensors")) {                                   \
        QSKIP("scripts/test has not downloaded the weights");                                                          \
    }

/// An HTTP server on the loopback interface that answers by the last segment of the path, and 404 otherwise.
/// HF_ENDPOINT names it while it exists.
class MockWeightsServer : public QTcpServer {
public:
    MockWeightsServer();
    ~MockWeightsServer() override;

    void serveFile(const QByteArray& name, const QByteArray& body);
    void serveDirectory(const std::filesystem::path& directory);

    /// Complete HTTP responses.
    QHash<QByteArray, QByteArray> responses;
    QList<QByteArray> requestedTargets;
};

} // namespace partscope
