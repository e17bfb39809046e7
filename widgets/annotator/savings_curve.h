#pragma once

#include "engine/annotation/proposals.h"

class QWidget;

namespace partscope {

/// Plots the fraction of each finished image's boxes that a proposal matched. `statistics` must outlive the widget.
QWidget* createSavingsCurve(const ProposalStatistics& statistics);

} // namespace partscope
