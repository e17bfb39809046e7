#include "widgets/common/options_dialog.h"
#include "widgets/base/ui_text.h"

#include "engine/core/error.h"
#include "widgets/common/controls.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QGridLayout>
#include <QScrollArea>

namespace partscope {
namespace {

QWidget* createEditor(const Option& option) {
    if (option.kind == Option::Kind::Choice) {
        auto* editor = new QComboBox;
        editor->addItems(toQStringList(option.choices));
        editor->setCurrentIndex(static_cast<int>(option.getValue()));
        QObject::connect(editor, &QComboBox::currentIndexChanged, editor,
                         [&option](int index) { option.setValue(static_cast<float>(index)); });
        return editor;
    }
    const bool isInteger = option.kind == Option::Kind::Integer;
    auto* editor = new QDoubleSpinBox;
    editor->setButtonSymbols(QAbstractSpinBox::NoButtons);
    editor->setDecimals(isInteger ? 0 : 3);
    editor->setSingleStep(isInteger ? 1 : 0.05);
    editor->setRange(option.minimum, option.maximum);
    editor->setValue(option.getValue());
    QObject::connect(editor, &QDoubleSpinBox::valueChanged, editor,
                     [&option](double value) { option.setValue(static_cast<float>(value)); });
    return editor;
}

QWidget* createForm(const OptionTable& table) {
    auto* form = new QWidget;
    auto* grid = new QGridLayout(form);
    grid->setColumnStretch(2, 1);
    grid->setHorizontalSpacing(14);
    QString group;
    for (const Option& option : table.options()) {
        if (const QString prefix = toQString(option.key).section('.', 0, 0); prefix != group) {
            group = prefix;
            auto* heading =
                createLabel(group.size() <= 3 ? group.toUpper() : group.front().toUpper() + group.mid(1), "heading");
            heading->setContentsMargins(0, 8, 0, 0);
            grid->addWidget(heading, grid->rowCount(), 0);
        }
        QWidget* editor = createEditor(option);
        const QString label = toQString(option.label);
        nameWidget(editor, toQString(option.key), label, toQString(option.key + ": " + option.formatRange()));
        const int row = grid->rowCount();
        grid->addWidget(createLabel(label), row, 0);
        grid->addWidget(editor, row, 1);
        grid->addWidget(createParagraph(toQString(option.help)), row, 2);
    }
    return form;
}

} // namespace

OptionsDialog::OptionsDialog(OptionTable table, QWidget* parent) : QDialog(parent), table_(std::move(table)) {
    setWindowTitle(Ui::tr("Advanced options"));
    auto* scrollArea = new QScrollArea;
    scrollArea->setWidgetResizable(true);
    scrollArea->setWidget(createForm(table_));
    QLabel* messageLabel = createLabel(Ui::tr("Retraining recomputes only the stages affected by a change."), "muted");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, [this, messageLabel] {
        try {
            table_.validate();
            accept();
        } catch (const OptionError& error) {
            messageLabel->setText(Ui::tr("Invalid options: %1").arg(error.what()));
        }
    });
    auto* layout = new QGridLayout(this);
    layout->addWidget(scrollArea, 0, 0, 1, 2);
    layout->addWidget(messageLabel, 1, 0);
    layout->addWidget(buttons, 1, 1);
    resize(860, 620);
}

} // namespace partscope
