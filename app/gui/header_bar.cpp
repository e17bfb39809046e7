#include "app/gui/header_bar.h"

#include "app/gui/menu_bar.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

namespace partscope {
namespace {

QString formatToolTip(const QString& toolTip, const QKeySequence& key) {
    return key.isEmpty() ? toolTip : QString("%1 (%2)").arg(toolTip, key.toString(QKeySequence::NativeText));
}

QPushButton* createActionButton(QAction* action, const QString& name, const QString& text, const QString& toolTip,
                                const char* role = "flat") {
    QPushButton* button = createButton(name, text, {}, role);
    button->setCheckable(action->isCheckable());
    const auto syncWithAction = [=] {
        button->setEnabled(action->isEnabled());
        button->setChecked(action->isChecked());
        button->setToolTip(formatToolTip(toolTip, action->shortcut()));
    };
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    QObject::connect(action, &QAction::changed, button, syncWithAction);
    syncWithAction();
    return button;
}

} // namespace

HeaderBar::HeaderBar(const MenuBar& menus)
    : titleLabel(new ElidedLabel("muted")),
      summaryButton(createButton(
          "dataset summary", Ui::tr("Dataset…"),
          Ui::tr("Show how the files were understood: layout, splits, classes and ignored files"), "flat")),
      exportButton(createButton("export", Ui::tr("Export…"), {}, "flat")) {
    exportButton->setShortcut(Qt::ALT | Qt::Key_E);
    exportButton->setToolTip(formatToolTip(
        Ui::tr("Export a view, plot data, training frames, the command line or a report"), exportButton->shortcut()));
    auto* homeButton = createActionButton(menus.homeAction, "home", " Partscope", Ui::tr("Toggle the welcome page"));
    homeButton->setProperty("brand", true);
    homeButton->setIcon(QIcon(":/partscope.svg"));
    homeButton->setIconSize({22, 22});

    const auto& pages = menus.pageActions;
    const std::initializer_list<LayoutItem> items{
        homeButton,
        createSpacing(8),
        createActionButton(pages[0], "annotate", Ui::tr("Annotate"), Ui::tr("Draw boxes with model-assisted labelling"),
                           "page"),
        createActionButton(pages[1], "classify", Ui::tr("Classify"),
                           Ui::tr("Train a classifier on one directory per class"), "page"),
        createActionButton(pages[2], "detect", Ui::tr("Detect"), Ui::tr("Train a detector on labelled boxes"), "page"),
        createSpacing(12),
        {titleLabel, 1},
        summaryButton,
        createActionButton(menus.openDirectoryAction, "open directory", Ui::tr("Open directory…"),
                           Ui::tr("Open a dataset")),
        createActionButton(menus.saveModelAction, "save model", Ui::tr("Save model…"),
                           Ui::tr("Save the trained model")),
        exportButton,
        createActionButton(menus.presentAction, "present", Ui::tr("Present"),
                           Ui::tr("Show one view in full screen, with large text")),
        createActionButton(menus.darkThemeAction, "theme", Ui::tr("Dark"),
                           Ui::tr("Switch between the light and the dark theme"))};
    setLayout(createRow(items, {.margins = {}, .spacing = 2}));
}

} // namespace partscope
