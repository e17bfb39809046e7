#pragma once

// Non-blocking file dialogs. `onSelected` is not called if the user cancels.

#include <QStringList>

#include <functional>

class QWidget;

namespace partscope {

using PathCallback = std::function<void(const QString&)>;

void promptForDirectory(QWidget* parent, const QString& title, const PathCallback& onSelected);
void promptForFile(QWidget* parent, const QString& title, const QStringList& filters, const PathCallback& onSelected);
/// A file name without an extension gets the extension of the selected filter, such as "SVG (*.svg)".
void promptForSavePath(QWidget* parent, const QString& title, const QString& defaultName, const QStringList& filters,
                       const PathCallback& onSelected);

} // namespace partscope
