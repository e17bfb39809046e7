#include "widgets/annotator/shortcut_sheet.h"

#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QAction>
#include <QDialog>
#include <QGridLayout>

namespace partscope {

void showShortcutSheet(QWidget* parent, const std::vector<ShortcutGroup>& groups) {
    auto* dialog = new QDialog(parent);
    dialog->setObjectName("shortcuts");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(Ui::tr("Shortcuts"));

    const std::array grids{new QGridLayout, new QGridLayout};
    for (QGridLayout* grid : grids) {
        grid->setHorizontalSpacing(16);
        grid->setVerticalSpacing(3);
    }
    dialog->setLayout(createRow({grids[0], grids[1]}, {{22, 16, 22, 16}, 36}));
    std::array<int, 2> rowCounts{};
    for (const ShortcutGroup& group : groups) {
        const int columnIndex = rowCounts[1] < rowCounts[0] - 5 ? 1 : 0;
        QGridLayout* grid = grids[columnIndex];
        QLabel* title = createLabel(group.title, "heading");
        title->setContentsMargins(0, rowCounts[columnIndex] > 0 ? 10 : 0, 0, 0);
        grid->addWidget(title, rowCounts[columnIndex]++, 0, 1, 2);
        auto entries = group.gestures;
        for (const QAction* action : group.actions) {
            QStringList keys;
            std::ranges::transform(action->shortcuts().mid(0, 2), std::back_inserter(keys),
                                   [](const QKeySequence& key) { return key.toString(QKeySequence::NativeText); });
            entries.append({keys.join(Ui::tr("  or  ")), action->text()});
        }
        for (const auto& [keys, description] : entries) {
            grid->addWidget(createLabel(keys, "strong"), rowCounts[columnIndex], 0);
            grid->addWidget(createLabel(description, "muted"), rowCounts[columnIndex]++, 1);
        }
    }
    QPushButton* closeButton = createButton("close", Ui::tr("Close"));
    QObject::connect(closeButton, &QPushButton::clicked, dialog, &QDialog::accept);
    grids[0]->setRowStretch(rowCounts[0], 1);
    grids[1]->setRowStretch(rowCounts[1], 1);
    grids[1]->addWidget(closeButton, rowCounts[1] + 1, 1, Qt::AlignRight);
    dialog->open();
}

} // namespace partscope
