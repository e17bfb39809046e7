#pragma once

class QWidget;

namespace partscope {

class WeightsSession;

/// A button that downloads the pretrained weights, with their size, source and licence. Hidden once they are installed.
QWidget* createWeightsOffer(WeightsSession& weights);

} // namespace partscope
