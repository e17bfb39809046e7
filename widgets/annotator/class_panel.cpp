#include "widgets/annotator/class_panel.h"

#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_painter.h"

#include <QColorDialog>
#include <QInputDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>

namespace partscope {

void ClassPanel::paintItem(QPainter& painter, const Theme& theme, QRect rect, int row, bool isSelected) const {
    const auto& [name, colour, boxCount] = rows_.at(row);
    painter.setBrush(isSelected ? theme.highlight : theme.card);
    painter.drawRoundedRect(rect, 6, 6);
    QRectF area = rect.adjusted(5, 4, -6, -4);
    const QRectF shortcutRect = takeLeft(area, 18, 8);
    painter.setBrush(colour);
    painter.drawRoundedRect(shortcutRect, 4, 4);
    painter.setPen(QColor(16, 18, 24));
    painter.drawText(shortcutRect, Qt::AlignCenter, row < 9 ? QString::number(row + 1) : QString());
    painter.setPen(theme.muted);
    painter.drawText(takeRight(area, 44), Qt::AlignVCenter | Qt::AlignRight, QString::number(boxCount));
    painter.setPen(theme.text);
    painter.drawText(area, Qt::AlignVCenter | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(name, Qt::ElideRight, static_cast<int>(area.width())));
}

void promptForClass(QWidget* parent, const QString& title, const QString& prompt, const QStringList& names,
                    const QString& initialName, const std::function<void(const QString&)>& onAccepted) {
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setLabelText(toPlainToolTip(prompt));
    if (!names.isEmpty()) {
        dialog->setComboBoxItems(names);
        dialog->setComboBoxEditable(true);
    }
    dialog->setTextValue(initialName);
    dialog->resize(360, 0);
    QObject::connect(dialog, &QInputDialog::textValueSelected, parent, [onAccepted](const QString& name) {
        if (!name.trimmed().isEmpty()) {
            onAccepted(name.trimmed());
        }
    });
    dialog->open();
    for (QLineEdit* lineEdit : dialog->findChildren<QLineEdit*>()) {
        lineEdit->selectAll();
    }
}

ClassPanel::ClassPanel()
    : list_(new QListWidget), newNameEdit_(new QLineEdit),
      editButton_(createButton("edit class", Ui::tr("Edit…"),
                               Ui::tr("Rename, merge, recolour or delete this class in all images"), "flat")),
      emptyLabel_(createParagraph(Ui::tr("No classes yet. Drawing the first box prompts for a class name."))) {
    nameWidget(list_, "classes", Ui::tr("Classes"));
    setItemPainter(*list_, {120, 26}, std::bind_front(&ClassPanel::paintItem, this));
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setContextMenuPolicy(Qt::CustomContextMenu);
    nameWidget(newNameEdit_, "new class", Ui::tr("New class"));
    newNameEdit_->setPlaceholderText(Ui::tr("Add a class…"));

    auto* menu = new QMenu(this);
    menu->addAction(Ui::tr("Rename…"), this, [this] { promptForNewName(list_->currentRow(), false); });
    menu->addAction(Ui::tr("Merge into…"), this, [this] { promptForNewName(list_->currentRow(), true); });
    menu->addAction(Ui::tr("Change colour…"), this, [this] {
        auto* dialog = new QColorDialog(rows_[list_->currentRow()].colour, this);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &QColorDialog::colorSelected, this,
                [this, row = list_->currentRow()](const QColor& colour) { Q_EMIT recolourRequested(row, colour); });
        dialog->open();
    });
    menu->addAction(Ui::tr("Delete class and its boxes"), [this] { Q_EMIT deleteRequested(list_->currentRow()); });
    QLayout* header = createRow({{createLabel(Ui::tr("Classes"), "heading"), 1}, editButton_});
    setLayout(createColumn({header, emptyLabel_, {list_, 1}, newNameEdit_}, {.margins = {}}));

    connectPopupMenu(editButton_, menu);
    connect(list_, &QListWidget::customContextMenuRequested, this, [this, menu](QPoint position) {
        if (list_->itemAt(position)) {
            menu->popup(list_->mapToGlobal(position));
        }
    });
    connect(list_, &QListWidget::clicked, this, [this](QModelIndex index) { Q_EMIT classSelected(index.row()); });
    connect(newNameEdit_, &QLineEdit::returnPressed, this, [this] {
        if (const QString name = newNameEdit_->text().trimmed(); !name.isEmpty()) {
            newNameEdit_->clear();
            Q_EMIT addRequested(name);
        }
    });
}

void ClassPanel::setClasses(const std::vector<Row>& rows, int currentRow) {
    while (list_->count() > sizeOf(rows)) {
        delete list_->takeItem(list_->count() - 1);
    }
    rows_ = rows;
    for (int row = 0; row < sizeOf(rows); ++row) {
        if (row == list_->count()) {
            list_->addItem(QString());
        }
        list_->item(row)->setText(rows[row].name);
        list_->item(row)->setToolTip(toPlainToolTip(rows[row].name));
    }
    list_->setCurrentRow(currentRow);
    list_->viewport()->update();
    emptyLabel_->setVisible(rows.empty());
    editButton_->setEnabled(list_->currentRow() >= 0);
}

void ClassPanel::promptForNewName(int row, bool isMerge) {
    QStringList otherNames;
    if (isMerge) {
        std::ranges::transform(rows_, std::back_inserter(otherNames), &Row::name);
        otherNames.removeAt(row);
    }
    const QString name = rows_[row].name;
    promptForClass(this, isMerge ? Ui::tr("Merge classes") : Ui::tr("Rename class"),
                   Ui::tr("New class name for “%1” in all images:").arg(name), otherNames, otherNames.value(0, name),
                   [this, row](const QString& newName) { Q_EMIT renameRequested(row, newName); });
}

} // namespace partscope
