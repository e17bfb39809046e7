#include "engine/io/weights/safetensors.h"

#include "engine/io/files.h"
#include "engine/io/formats/json.h"
#include "engine/io/limits.h"

#include <QFloat16>
#include <QJsonArray>
#include <QJsonObject>
#include <QtEndian>

#include <cmath>
#include <format>
#include <openssl/evp.h>

namespace partscope {
namespace {

constexpr int kMaxHeaderMegabytes = 4;

TransformerConfig parseConfig(const QByteArray& bytes) {
    const QJsonObject object = parseJson(bytes).object();
    const auto requireText = [&](const char* key, const char* expected) {
        if (const QString value = object[key].toString(); value != expected) {
            throw Error(std::format(R"({} is "{}", expected "{}")", key, value.toStdString(), expected));
        }
    };
    const auto readInteger = [&](const char* key, int maximum) {
        const int value = object[key].toInt();
        if (value < 1 || value > maximum) {
            throw Error(std::format("{} must be an integer from 1 to {}", key, maximum));
        }
        return value;
    };
    requireText("model_type", "dinov2");
    requireText("hidden_act", "gelu");
    TransformerConfig config{.width = readInteger("hidden_size", 2048),
                             .layerCount = readInteger("num_hidden_layers", 64),
                             .headCount = readInteger("num_attention_heads", 64),
                             .patchSize = readInteger("patch_size", 32),
                             .layerNormEpsilon =
                                 static_cast<float>(std::clamp(object["layer_norm_eps"].toDouble(), 1e-12, 1.0)),
                             .usesSwiGlu = object["use_swiglu_ffn"].toBool()};
    config.positionGridSide = std::max(1, readInteger("image_size", 2048) / config.patchSize);
    const int expandedWidth = config.width * readInteger("mlp_ratio", 8);
    config.hiddenWidth = config.usesSwiGlu ? (expandedWidth * 2 / 3 + 7) / 8 * 8 : expandedWidth;
    if (config.width % (32 * config.headCount) != 0 || config.hiddenWidth % 16 != 0) {
        throw Error(std::format("hidden_size ({}) must be a multiple of 32 times num_attention_heads ({}), and the "
                                "feed-forward width ({}) a multiple of 16",
                                config.width, config.headCount, config.hiddenWidth));
    }
    return config;
}

/// The file is mapped into memory: a header length, a JSON header, then the tensors in little-endian order.
class SafetensorsSource : public WeightSource {
public:
    explicit SafetensorsSource(const std::filesystem::path& directory) : path_(directory / kWeightsFileName) {
        requireSizeWithin(directory / kWeightsConfigName, kMaxHeaderMegabytes);
        config_ = parseFile(directory / kWeightsConfigName, parseConfig);
        file_ = openFile(path_, kMaxWeightsMegabytes);
        const auto* data = reinterpret_cast<const char*>(file_->map(0, file_->size()));
        const std::string_view bytes(data, data ? file_->size() : 0);
        constexpr std::size_t kPrefixSize = sizeof(quint64);
        const quint64 headerSize = bytes.size() > kPrefixSize ? qFromLittleEndian<quint64>(data) : 0;
        if (headerSize > 0 &&
            headerSize <= std::min<quint64>(bytes.size() - kPrefixSize, quint64{kMaxHeaderMegabytes} << 20U)) {
            header_ = QJsonDocument::fromJson(QByteArray::fromRawData(data + kPrefixSize, headerSize)).object();
        }
        if (header_.isEmpty()) {
            throw Error(std::format("{}: not a safetensors file: expected a JSON header of at most {} MB",
                                    path_.string(), kMaxHeaderMegabytes));
        }
        tensors_ = bytes.substr(kPrefixSize + headerSize);
        hash_ = computeSha256(bytes);
    }

    const TransformerConfig& config() const override { return config_; }
    const std::string& hash() const override { return hash_; }

    std::vector<float> readTensor(const std::string& name, long valueCount) const override {
        const auto require = [&](bool condition, const std::string& cause) {
            if (!condition) {
                throw Error(std::format("{}: the tensor {} {}", path_.string(), name, cause));
            }
        };
        const QJsonValue entry = header_[QString::fromStdString(name)];
        require(entry.isObject(), "is missing");
        const std::string type = entry["dtype"].toString().toStdString();
        require(type == "F32" || type == "F16", std::format(R"(has the type "{}", expected F32 or F16)", type));
        const qint64 begin = entry["data_offsets"][0].toInteger(-1);
        const qint64 end = entry["data_offsets"][1].toInteger(-1);
        require(begin >= 0 && begin <= end && end <= std::ssize(tensors_),
                "lies outside the file, which may be truncated");
        require(end - begin == valueCount * (type == "F32" ? 4 : 2),
                std::format("does not have the {} values that {} implies", valueCount, kWeightsConfigName));
        std::vector<float> values(valueCount);
        if (type == "F32") {
            qFromLittleEndian<float>(tensors_.data() + begin, valueCount, values.data());
        } else {
            std::vector<qfloat16> halves(valueCount);
            qFromLittleEndian<quint16>(tensors_.data() + begin, valueCount, halves.data());
            qFloatFromFloat16(values.data(), halves.data(), valueCount);
        }
        require(std::ranges::count_if(values, [](float value) { return std::abs(value) < 1e6F; }) == valueCount,
                "has a value that is not a number below 1e6");
        return values;
    }

private:
    std::filesystem::path path_;
    TransformerConfig config_;
    std::unique_ptr<QFile> file_;
    QJsonObject header_;
    std::string_view tensors_;
    std::string hash_;
};

} // namespace

std::shared_ptr<const WeightSource> openWeightFiles(const std::filesystem::path& directory) {
    return std::make_shared<SafetensorsSource>(directory);
}

std::string computeSha256(std::string_view bytes) {
    // OpenSSL uses the processor's SHA instructions, which QCryptographicHash does not.
    QByteArray digest(32, 0);
    EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr, EVP_sha256(),
               nullptr);
    return digest.toHex().toStdString();
}

} // namespace partscope
