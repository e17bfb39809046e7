#pragma once

#include <QList>

class QAction;
class QWidget;

namespace partscope {

struct ShortcutGroup {
    QString title;
    QList<QAction*> actions;
    /// Mouse gestures and multi-key shortcuts, as (input, description) pairs.
    QList<std::pair<QString, QString>> gestures;
};

void showShortcutSheet(QWidget* parent, const std::vector<ShortcutGroup>& groups);

} // namespace partscope
