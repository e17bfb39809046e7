#include "engine/io/weights/download.h"

#include "engine/core/result.h"
#include "engine/io/files.h"
#include "engine/io/weights/safetensors.h"

#include <QEventLoop>
#include <QNetworkAccessManager>
#include <QNetworkReply>
#include <QTimer>

#include <format>

namespace partscope {
namespace {

bool isIntact(const QByteArray& bytes, const PublishedFile& file) {
    return computeSha256({bytes.data(), bytes.data() + bytes.size()}) == file.sha256;
}

void requireOnline() {
    const QString value = qEnvironmentVariable("HF_HUB_OFFLINE").trimmed();
    if (QStringList{"1", "on", "yes", "true"}.contains(value, Qt::CaseInsensitive)) {
        throw Error("the weights cannot be downloaded, because HF_HUB_OFFLINE is " + value.toStdString());
    }
}

QByteArray fetchFile(const std::string& address, const PublishedFile& file,
                     const std::function<void(qint64 byteCount)>& onProgress) {
    constexpr int kTimeoutMs = 30'000;
    constexpr int kPollIntervalMs = 100;
    QNetworkAccessManager manager;
    manager.setTransferTimeout(kTimeoutMs);
    const std::unique_ptr<QNetworkReply> reply(manager.get(QNetworkRequest(QUrl(QString::fromStdString(address)))));
    const auto isTooLong = [&] { return reply->bytesAvailable() > file.byteCount; };
    QEventLoop loop;
    QTimer timer;
    QObject::connect(reply.get(), &QNetworkReply::finished, &loop, &QEventLoop::quit);
    QObject::connect(&timer, &QTimer::timeout, &loop, &QEventLoop::quit);
    timer.start(kPollIntervalMs);
    while (!reply->isFinished() && !isTooLong()) {

        onProgress(reply->bytesAvailable());
        loop.exec();
    }
    if (reply->error() != QNetworkReply::NoError) {
        // Nothing else aborts the reply.
        const bool isTimeout = reply->error() == QNetworkReply::OperationCanceledError;
        throw Error(
            address + ": " +
            (isTimeout ? std::format("no data for {} s", kTimeoutMs / 1000) : reply->errorString().toStdString()));
    }
    QByteArray bytes = reply->readAll();
    if (!isIntact(bytes, file)) {
        throw Error(std::format("{}: the download is corrupt: expected {} bytes with the SHA-256 {}", address,
                                file.byteCount, file.sha256));
    }
    return bytes;
}

} // namespace

std::string getWeightsEndpoint() {
    const QString endpoint = qEnvironmentVariable("HF_ENDPOINT").trimmed();
    return endpoint.isEmpty() ? "https://huggingface.co"
                              : endpoint.chopped(endpoint.endsWith('/') ? 1 : 0).toStdString();
}

void downloadWeights(const PublishedWeights& weights, const std::filesystem::path& directory,
                     const std::function<void(double)>& onProgress) {
    std::vector<std::pair<std::filesystem::path, QByteArray>> downloads;
    for (long completedCount = 0; const PublishedFile& file : weights.files) {
        const std::filesystem::path path = directory / file.name;
        if (!tryInvoke([&] { return isIntact(readFile(path), file); }).value_or(false)) {
            requireOnline();
            const auto address = std::format("{}/{}/resolve/{}/{}", getWeightsEndpoint(), weights.repository,
                                             weights.revision, file.name);
            const auto onBytes = [&](qint64 byteCount) {
                onProgress(1.0 * (completedCount + byteCount) / weights.byteCount());
            };
            downloads.emplace_back(path, fetchFile(address, file, onBytes));
        }
        completedCount += file.byteCount;
    }
    try {
        for (const auto& [path, bytes] : downloads) {
            writeFile(path, bytes);
        }
    } catch (const Error&) {
        std::error_code error;
        std::ranges::for_each(downloads, [&](const auto& download) { std::filesystem::remove(download.first, error); });
        throw;
    }
}

bool removeWeights(const PublishedWeights& weights, const std::filesystem::path& directory) {
    bool hasRemoved = false;
    std::error_code error;
    for (const PublishedFile& file : weights.files | std::views::reverse) {
        hasRemoved = std::filesystem::remove(directory / file.name, error) || hasRemoved;
        if (error) {
            throw Error((directory / file.name).string() + ": cannot be removed: " + error.message());
        }
    }
    std::filesystem::remove(directory, error);
    return hasRemoved;
}

} // namespace partscope
