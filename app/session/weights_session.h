#pragma once

#include "engine/features/pretrained/token_encoder.h"
#include "widgets/base/task_queue.h"

namespace partscope {

/// Returns the encoder of the installed weights, or null. The first call reads them, so call it from a background
/// thread. Throws Error if they are invalid. Thread-safe.
using EncoderLoader = std::function<std::shared_ptr<const TokenEncoder>()>;

/// The pretrained weights: the encoder that all pages share, and their download.
class WeightsSession : public QObject {
    Q_OBJECT

public:
    WeightsSession();

    bool isInstalled() const;
    const EncoderLoader& encoderLoader() const { return loadEncoder_; }
    /// Nullopt unless a download is running.
    std::optional<double> downloadFraction() const { return downloadFraction_; }
    void startDownload();
    void cancelDownload();

Q_SIGNALS:
    void changed();
    void installed();
    void failed(const QString& message);

private:
    void setDownloadFraction(std::optional<double> fraction);

    EncoderLoader loadEncoder_;
    std::optional<double> downloadFraction_;
    TaskQueue downloadQueue_;
};

} // namespace partscope
