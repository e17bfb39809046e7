#include "app/annotate/label_dialogs.h"

#include "engine/core/result.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/labels/manifest.h"
#include "engine/io/labels/paths.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace partscope {
namespace fs = std::filesystem;
namespace {

struct FormDialog : QDialog {
    FormDialog(QWidget* parent, const QString& title, const QString& description, const QString& confirmText)
        : QDialog(parent), form(new QFormLayout), descriptionLabel(createParagraph(description)) {
        setAttribute(Qt::WA_DeleteOnClose);
        setWindowTitle(title);
        setMinimumWidth(560);

        form->setVerticalSpacing(10);
        QPushButton* cancelButton = createButton("cancel", Ui::tr("Cancel"));
        QPushButton* confirmButton = createButton("confirm", confirmText, {}, "primary");
        QLayout* buttons = createRow({createStretch(), cancelButton, confirmButton});
        setLayout(
            createColumn({createLabel(title, "heading"), descriptionLabel, form, buttons}, {{22, 18, 22, 18}, 12}));
        confirmButton->setDefault(true);
        connect(cancelButton, &QPushButton::clicked, this, &QDialog::reject);
        connect(confirmButton, &QPushButton::clicked, this, &QDialog::accept);
    }

    QComboBox* addFormatRow(bool isEditableOnly, LabelFormat initialFormat) const {
        auto* formatCombo = new QComboBox;
        nameWidget(formatCombo, "format", Ui::tr("Format"));
        for (const LabelFormat format : listWritableFormats()) {
            if (getTraits(format).isEditable || !isEditableOnly) {
                formatCombo->addItem(getTraits(format).name, static_cast<int>(format));
            }
        }
        formatCombo->setCurrentIndex(formatCombo->findData(static_cast<int>(initialFormat)));
        form->addRow(Ui::tr("Format"), formatCombo);
        return formatCombo;
    }

    QComboBox* addEncodingRow(const std::string& initialEncoding) const {
        auto* combo = new QComboBox;
        nameWidget(combo, "encoding", Ui::tr("Encoding"),
                   Ui::tr("The text encoding of label files without a byte-order mark"));
        combo->setEditable(true);
        combo->addItems({"UTF-8", "windows-1252", "windows-1250", "windows-1251", "windows-1254", "GBK", "Big5",
                         "Shift_JIS", "EUC-KR"});
        combo->setCurrentText(initialEncoding.empty() ? "UTF-8" : toQString(initialEncoding));
        form->addRow(Ui::tr("Encoding"), combo);
        return combo;
    }

    void addRow(const QString& label, QWidget* field, const QString& text, const std::function<void()>& callback) {
        QPushButton* button = createButton(text, text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, callback);
        form->addRow(label, createRow({{field, 1, Qt::AlignTop}, {button, 0, Qt::AlignTop}}));
    }

    QLineEdit* addDirectoryRow(const fs::path& initialPath) {
        auto* field = new QLineEdit(toQString(initialPath));
        nameWidget(field, "directory", Ui::tr("Directory"));
        addRow(Ui::tr("Directory"), field, Ui::tr("Choose…"), [this, field] {
            promptForDirectory(this, Ui::tr("Select a directory"), std::bind_front(&QLineEdit::setText, field));
        });
        return field;
    }

    QFormLayout* form;
    QLabel* descriptionLabel;
};

std::string getSelectedEncoding(const QComboBox& encodingCombo) {
    const QString name = encodingCombo.currentText().trimmed();
    return name.compare("UTF-8", Qt::CaseInsensitive) == 0 ? "" : name.toStdString();
}

LabelFormat getSelectedFormat(const QComboBox& formatCombo) {
    return static_cast<LabelFormat>(formatCombo.currentData().toInt());
}

} // namespace

void showLabelSettingsDialog(QWidget* parent, const Dataset& dataset, const DatasetSettings& settings,
                             std::optional<LabelFormat> existingFormat,
                             const std::function<void(DatasetSettings)>& onAccepted) {
    QString description = Ui::tr("Edits are saved automatically. You can export to another format later.");
    if (dataset.hasEncodingErrors) {
        description = Ui::tr("A label file could not be decoded. Select the encoding that it was saved in.");
    } else if (existingFormat) {
        description = Ui::tr("Labels are edited in place, in their existing format. If another directory has more "
                             "labels, enter it here.");
    } else if (dataset.hasLabels()) {
        description = Ui::tr("The existing label format is read-only, so edited images are saved to new label files.");
    }
    auto* dialog = new FormDialog(parent, Ui::tr("Label settings"), description, Ui::tr("Start labelling"));
    auto* formatCombo = dialog->addFormatRow(true, existingFormat.value_or(settings.format.value_or(LabelFormat::Voc)));
    formatCombo->setEnabled(!existingFormat);
    QLineEdit* directoryEdit = dialog->addDirectoryRow(settings.labelDirectory);
    directoryEdit->setPlaceholderText(Ui::tr("Same directory as the images"));
    const QComboBox* encodingCombo = dialog->addEncodingRow(dataset.encoding);
    auto* classesEdit = new QPlainTextEdit(toQStringList(dataset.classes).join('\n'));
    nameWidget(classesEdit, "class list", Ui::tr("Classes"));
    classesEdit->setProperty("role", "field");
    classesEdit->setPlaceholderText(Ui::tr("One class per line. You can also add classes while labelling."));
    classesEdit->setTabChangesFocus(true);
    classesEdit->setFixedHeight(130);
    const auto loadClasses = [=](const QString& path) {
        const auto names = tryInvoke([&] { return readClassFile(toPath(path), getSelectedEncoding(*encodingCombo)); });
        if (names) {
            classesEdit->setPlainText(toQStringList(*names).join('\n'));
        } else {
            dialog->descriptionLabel->setText(toQString(names.error()));
        }
    };
    const QStringList filters{Ui::tr("Class lists (*.txt *.names *.yaml *.yml)"), Ui::tr("All files (*)")};
    dialog->addRow(Ui::tr("Classes"), classesEdit, Ui::tr("Load from file…"),
                   [=] { promptForFile(dialog, Ui::tr("Open a class list"), filters, loadClasses); });
    QObject::connect(dialog, &QDialog::accepted, parent, [=, root = dataset.root] {
        DatasetSettings newSettings = settings;
        newSettings.format = getSelectedFormat(*formatCombo);
        const QString directory = directoryEdit->text().trimmed();
        newSettings.labelDirectory = directory.isEmpty() ? fs::path() : normalisePath(root / toPath(directory));
        newSettings.encoding = getSelectedEncoding(*encodingCombo);
        newSettings.classes.clear();
        for (const QString& line : classesEdit->toPlainText().split('\n')) {
            if (const std::string name = line.trimmed().toStdString();
                !name.empty() && !std::ranges::contains(newSettings.classes, name)) {
                newSettings.classes.push_back(name);
            }
        }
        onAccepted(std::move(newSettings));
    });
    dialog->open();
}

void showDatasetSummary(QWidget* parent, const DatasetSummary& summary) {
    const QString description = Ui::tr("How the files were understood when they were last read. “partscope check” "
                                       "prints the same, and also decodes every image.");
    auto* dialog = new FormDialog(parent, Ui::tr("Dataset"), description, Ui::tr("Close"));
    dialog->findChild<QPushButton*>("cancel")->hide();
    auto* text = new QPlainTextEdit(toQString(summary.formatText()).trimmed());
    nameWidget(text, "summary", Ui::tr("Dataset summary"));
    text->setProperty("role", "field");
    text->setStyleSheet("font-family: monospace");
    text->setReadOnly(true);
    dialog->resize(780, 580);
    dialog->form->addRow(text);
    dialog->open();
}

void showExportDialog(QWidget* parent, const fs::path& root, const std::function<void(ExportRequest)>& onAccepted) {
    const QString description = Ui::tr("Writes a copy of the finished images for another tool. The split is kept; for "
                                       "YOLO, a dataset without one is split 80/20.");
    auto* dialog = new FormDialog(parent, Ui::tr("Export labels"), description, Ui::tr("Export"));
    QComboBox* formatCombo = dialog->addFormatRow(false, LabelFormat::Yolo);
    QLineEdit* directoryEdit = dialog->addDirectoryRow(root.string() + "-export");
    auto* copyImagesCheckBox = new QCheckBox(Ui::tr("Copy images"));
    auto* overwriteCheckBox = new QCheckBox(Ui::tr("Overwrite existing label files"));
    copyImagesCheckBox->setChecked(true);
    dialog->form->addRow({}, copyImagesCheckBox);
    dialog->form->addRow({}, overwriteCheckBox);
    QObject::connect(dialog, &QDialog::accepted, parent, [=] {
        const FormatTraits& traits = getTraits(getSelectedFormat(*formatCombo));
        const fs::path outputPath = normalisePath(root.parent_path() / toPath(directoryEdit->text().trimmed()));
        onAccepted({getSelectedFormat(*formatCombo),
                    traits.hasFilePerImage ? outputPath : outputPath / (std::string("annotations") + traits.extension),
                    overwriteCheckBox->isChecked(), copyImagesCheckBox->isChecked()});
    });
    dialog->open();
}

} // namespace partscope
