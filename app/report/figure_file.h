#pragma once

#include "widgets/common/view.h"

namespace partscope {

/// Lays out a view that has no window, in preparation for encodeFigure().
View::Caption layOutOffscreen(View& view, QSize size);

/// Like exportFigure(), but format "csv" returns the figure's data tables, concatenated. Throws Error if it has none.
QByteArray encodeFigure(QWidget& figure, const QString& format);

} // namespace partscope
