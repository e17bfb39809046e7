#pragma once

#include <QByteArray>

class QWidget;

namespace partscope {

/// The "Software" text of an exported PNG file, which tells it from a photo.
inline constexpr const char* kFigureSoftware = "Partscope";

/// Renders `widget` at its current size and returns the file contents. `format` is "png", "svg" or "pdf"
/// (case-insensitive); SVG and PDF are vector output. Throws OptionError for any other format.
QByteArray exportFigure(QWidget& widget, const QString& format);

} // namespace partscope
