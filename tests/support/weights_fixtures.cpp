#include "tests/support/weights_fixtures.h"

#include "engine/core/random.h"
#include "engine/io/files.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTcpSocket>
#include <QtEndian>

#include <format>

namespace partscope {

Tensors writeRandomWeights(const std::filesystem::path& directory, bool usesSwiGlu, int seed) {
    constexpr int kWidth = 96;
    const int hiddenWidth = usesSwiGlu ? 256 : 384;
    Tensors tensors;
    Random random(seed);
    const auto addTensor = [&](const std::string& name, int count, float mean, float deviation) {
        tensors[name] = mapIndices(count, [&](int /*index*/) { return mean + deviation * random.sampleNormal(); });
    };
    const auto addLinear = [&](const std::string& name, int outputCount, int inputCount) {
        addTensor(name + ".weight", outputCount * inputCount, 0, 1.2F / std::sqrt(1.F * inputCount));
        addTensor(name + ".bias", outputCount, 0, 0.3F);
    };
    const auto addNorm = [&](const std::string& name) {
        addTensor(name + ".weight", kWidth, 1, 0.3F);
        addTensor(name + ".bias", kWidth, 0, 0.3F);
    };
    addLinear("embeddings.patch_embeddings.projection", kWidth, 3 * 4 * 4);
    addTensor("embeddings.position_embeddings", 10 * kWidth, 0, 1);
    addTensor("embeddings.cls_token", kWidth, 0, 1);
    addNorm("layernorm");
    for (const std::string layer : {"encoder.layer.0.", "encoder.layer.1."}) {
        for (const char* name : {"attention.query", "attention.key", "attention.value", "output.dense"}) {
            addLinear(layer + "attention." + name, kWidth, kWidth);
        }
        addLinear(layer + (usesSwiGlu ? "mlp.weights_in" : "mlp.fc1"), (usesSwiGlu ? 2 : 1) * hiddenWidth, kWidth);
        addLinear(layer + (usesSwiGlu ? "mlp.weights_out" : "mlp.fc2"), kWidth, hiddenWidth);
        for (const int i : {1, 2}) {
            addNorm(std::format("{}norm{}", layer, i));
            addTensor(std::format("{}layer_scale{}.lambda1", layer, i), kWidth, 1, 0.5F);
        }
    }

    QJsonObject header;
    QByteArray data;
    for (const auto& [name, values] : tensors) {
        const qint64 begin = data.size();
        data.resize(begin + 4 * sizeOf(values));
        qToLittleEndian<float>(values.data(), sizeOf(values), data.data() + begin);
        header[QString::fromStdString(name)] = QJsonObject{
            {"dtype", "F32"}, {"shape", QJsonArray{sizeOf(values)}}, {"data_offsets", QJsonArray{begin, data.size()}}};
    }
    const QByteArray json = QJsonDocument(header).toJson(QJsonDocument::Compact);
    QByteArray prefix(8, 0);
    qToLittleEndian<quint64>(json.size(), prefix.data());
    writeFile(directory / "model.safetensors", prefix + json + data);
    const QJsonObject config{{"model_type", "dinov2"},   {"hidden_act", "gelu"},
                             {"hidden_size", kWidth},    {"num_hidden_layers", 2},
                             {"num_attention_heads", 3}, {"patch_size", 4},
                             {"image_size", 12},         {"mlp_ratio", 4},
                             {"layer_norm_eps", 1e-6},   {"use_swiglu_ffn", usesSwiGlu}};
    writeFile(directory / "config.json", QJsonDocument(config).toJson());
    return tensors;
}

std::filesystem::path getRealWeightsDirectory() {
    return PARTSCOPE_REAL_WEIGHTS;
}

MockWeightsServer::MockWeightsServer() {
    listen(QHostAddress::LocalHost);
    qputenv("HF_ENDPOINT", "http://127.0.0.1:" + QByteArray::number(serverPort()) + "/");
    qunsetenv("HF_HUB_OFFLINE");
    connect(this, &QTcpServer::newConnection, this, [this] {
        QTcpSocket* socket = nextPendingConnection();
        const auto sendResponse = [this, socket] {
            const QByteArray target = socket->readAll().split(' ').value(1);
            requestedTargets.append(target);
            socket->write(responses.value(target.split('/').last(), "HTTP/1.0 404 Not Found\r\n\r\n"));
            socket->disconnectFromHost();
        };
        connect(socket, &QTcpSocket::readyRead, this, sendResponse, Qt::SingleShotConnection);
    });
}

MockWeightsServer::~MockWeightsServer() {
    qunsetenv("HF_ENDPOINT");
}

void MockWeightsServer::serveFile(const QByteArray& name, const QByteArray& body) {
    responses[name] = "HTTP/1.0 200 OK\r\n\r\n" + body;
}

void MockWeightsServer::serveDirectory(const std::filesystem::path& directory) {
    for (const char* name : {"config.json", "model.safetensors"}) {
        serveFile(name, readFile(directory / name));
    }
}

} // namespace partscope
