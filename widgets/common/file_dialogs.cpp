#include "widgets/common/file_dialogs.h"

#include <QFileDialog>

namespace partscope {
namespace {

QFileDialog* createDialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode,
                          const PathCallback& onSelected) {
    auto* dialog = new QFileDialog(parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, onSelected);
    return dialog;
}

} // namespace

void promptForDirectory(QWidget* parent, const QString& title, const PathCallback& onSelected) {
    createDialog(parent, title, QFileDialog::Directory, onSelected)->open();
}

void promptForFile(QWidget* parent, const QString& title, const QStringList& filters, const PathCallback& onSelected) {
    QFileDialog* dialog = createDialog(parent, title, QFileDialog::ExistingFile, onSelected);
    dialog->setNameFilters(filters);
    dialog->open();
}

void promptForSavePath(QWidget* parent, const QString& title, const QString& defaultName, const QStringList& filters,
                       const PathCallback& onSelected) {
    QFileDialog* dialog = createDialog(parent, title, QFileDialog::AnyFile, onSelected);
    const auto applyDefaultSuffix = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section("*.", -1).chopped(1));
    };
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, applyDefaultSuffix);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    applyDefaultSuffix(filters.front());
    dialog->selectFile(defaultName);
    dialog->open();
}

} // namespace partscope
