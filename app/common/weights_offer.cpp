#include "app/common/weights_offer.h"

#include "app/session/weights_session.h"
#include "engine/io/weights/download.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QLabel>
#include <QPushButton>
#include <QUrl>

namespace partscope {

QWidget* createWeightsOffer(WeightsSession& weights) {
    const QString host = QUrl(toQString(getWeightsEndpoint())).host();
    QLabel* description = createParagraph(
        Ui::tr(
            "DINOv2 learns animals, people and other varied objects from a few images. From %1, under the %2 licence.")
            .arg(host, toQString(std::string(kDefaultWeights.licence))));
    QPushButton* button = createButton(
        "download weights", {},
        Ui::tr("Download %1. No image leaves this computer.").arg(toQString(std::string(kDefaultWeights.repository))));
    auto* offer = new QWidget;
    offer->setLayout(createColumn({button, description}, {{0, 6, 0, 8}, 4}));
    const auto refreshOffer = [=, &weights] {
        const std::optional<double> fraction = weights.downloadFraction();
        button->setText(
            fraction ? Ui::tr("Cancel download (%1)").arg(formatPercent(*fraction))
                     : Ui::tr("Download weights (%1 MB)").arg(formatNumber(kDefaultWeights.byteCount() / 1e6, 0)));
        if (weights.isInstalled()) {
            offer->hide();
        }
    };
    QObject::connect(&weights, &WeightsSession::changed, offer, refreshOffer);
    QObject::connect(button, &QPushButton::clicked, &weights,
                     [&weights] { weights.downloadFraction() ? weights.cancelDownload() : weights.startDownload(); });
    refreshOffer();
    return offer;
}

} // namespace partscope
