#include "engine/io/model_container.h"

#include "engine/core/result.h"
#include "engine/io/files.h"

#include <QCryptographicHash>
#include <QDataStream>
#include <QIODevice>

namespace partscope {
namespace {

constexpr QByteArrayView kMagic = "PARTSCOPE MODEL\n";
constexpr auto kChecksumAlgorithm = QCryptographicHash::Md5;
constexpr int kChecksumBytes = 16;

} // namespace

bool isModelFile(const std::filesystem::path& path) {
    return tryInvoke([&] { return readFile(path, kMagic.size()).startsWith(kMagic); }).value_or(false);
}

ModelKind readModelKind(const std::filesystem::path& path) {
    const QByteArray header = readFile(path, kMagic.size() + sizeof(kModelFormatVersion) + 1);
    if (!header.startsWith(kMagic)) {
        throw Error(path.string() + ": not a Partscope model");
    }
    return header.back() == static_cast<char>(ModelKind::Detector) ? ModelKind::Detector : ModelKind::Classifier;
}

ModelContainer readModelContainer(const std::filesystem::path& path, ModelKind expectedKind) {
    const ModelKind actualKind = readModelKind(path);
    const QByteArray bytes = readFile(path);
    const QByteArrayView body = QByteArrayView(bytes).chopped(kChecksumBytes);
    if (!bytes.endsWith(QCryptographicHash::hash(body, kChecksumAlgorithm))) {
        throw Error(path.string() + ": the model file is corrupt or truncated");
    }
    QDataStream stream(bytes);
    stream.setVersion(QDataStream::Qt_6_0);
    stream.skipRawData(kMagic.size());
    quint32 version = 0;
    quint8 kind = 0;
    QByteArray model;
    QByteArray record;
    stream >> version;
    if (version > kModelFormatVersion) {
        throw Error(path.string() + ": written by a newer version of Partscope (format " + std::to_string(version) +
                    "); please upgrade");
    }
    if (actualKind != expectedKind) {
        const bool isDetector = actualKind == ModelKind::Detector;
        throw Error(path.string() + ": this model is a " +
                    (isDetector ? "detector, not a classifier" : "classifier, not a detector"));
    }
    stream >> kind >> model >> record;
    return {static_cast<ModelKind>(kind), model.toStdString(), record.toStdString(), version};
}

void writeModelContainer(const std::filesystem::path& path, const ModelContainer& container) {
    QByteArray bytes = kMagic.toByteArray();
    QDataStream stream(&bytes, QIODevice::Append);
    stream.setVersion(QDataStream::Qt_6_0);
    stream << kModelFormatVersion << static_cast<quint8>(container.kind) << QByteArray::fromStdString(container.model)
           << QByteArray::fromStdString(container.record);
    writeFile(path, bytes + QCryptographicHash::hash(bytes, kChecksumAlgorithm));
}

void validateModelOutputPath(const std::filesystem::path& path) {
    requireWritable(path);
    if (std::filesystem::exists(path) && !std::filesystem::is_empty(path) && !isModelFile(path)) {
        throw Error(path.string() + ": exists and is not a Partscope model, so it will not be replaced");
    }
}

} // namespace partscope
