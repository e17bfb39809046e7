#include "app/session/weights_session.h"

#include "engine/io/weights/download.h"
#include "widgets/base/ui_text.h"

namespace partscope {
namespace {

struct SharedEncoder {
    std::shared_ptr<const TokenEncoder> getOrOpen() {
        const std::scoped_lock lock(mutex);
        return encoder = encoder ? encoder : openEncoder();
    }

    std::mutex mutex;
    std::shared_ptr<const TokenEncoder> encoder;
};

} // namespace

WeightsSession::WeightsSession()
    : loadEncoder_(std::bind_front(&SharedEncoder::getOrOpen, std::make_shared<SharedEncoder>())),
      downloadQueue_([this](const QString& message) {
          setDownloadFraction({});
          Q_EMIT failed(Ui::tr("Cannot download the weights: %1").arg(message));
      }) {}

bool WeightsSession::isInstalled() const {
    return !findWeightsDirectory().empty();
}

void WeightsSession::setDownloadFraction(std::optional<double> fraction) {
    downloadFraction_ = fraction;
    Q_EMIT changed();
}

void WeightsSession::startDownload() {
    const auto onProgress = downloadQueue_.wrapCallback([this](double fraction) { setDownloadFraction(fraction); });
    const auto download = [onProgress](const Workers& workers) {
        downloadWeights(kDefaultWeights, getWeightsDownloadDirectory(), [&](double fraction) {
            workers.throwIfCancelled();
            onProgress(fraction);
        });
    };
    downloadQueue_.enqueue(download, [this] {
        setDownloadFraction({});
        Q_EMIT installed();
    });
    setDownloadFraction(0);
}

void WeightsSession::cancelDownload() {
    downloadQueue_.cancel();
    setDownloadFraction({});
}

} // namespace partscope
