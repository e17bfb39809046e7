#pragma once

#include <QWidget>

class QLabel;
class QPushButton;

namespace partscope {

class MenuBar;

/// The bar at the top of the window: the dataset name and summary, and buttons for the main commands.
struct HeaderBar : QWidget {
    explicit HeaderBar(const MenuBar& menus);

    QLabel* titleLabel;
    QPushButton* summaryButton;
    QPushButton* exportButton;
};

} // namespace partscope
