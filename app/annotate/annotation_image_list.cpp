#include "app/annotate/annotation_image_list.h"

#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QComboBox>
#include <QLineEdit>

namespace partscope {
namespace {

ImageEntry toImageEntry(const AnnotationRecord& record) {
    ImageEntry entry{record.path, Ui::tr("unlabelled"), 1 + static_cast<int>(record.reviewStatus)};
    if (record.reviewStatus == ReviewStatus::Reviewed) {
        entry.subtitle = record.objects.empty() ? Ui::tr("finished, empty") : formatBoxCount(sizeOf(record.objects));
        entry.status = ImageEntry::Status::Correct;
    } else if (record.reviewStatus == ReviewStatus::InProgress) {
        entry.subtitle = Ui::tr("%1 · in progress").arg(formatBoxCount(sizeOf(record.objects)));
    } else if (!record.proposals.empty()) {
        entry.subtitle = formatCountText(sizeOf(record.proposals), Ui::tr("proposal"), Ui::tr("proposals"));
    }
    if (record.isMissing || (record.source && !record.source->errorMessage.empty())) {
        entry.subtitle = record.isMissing ? Ui::tr("image not found") : Ui::tr("labels unreadable");
    }
    return entry;
}

} // namespace

AnnotationImageList::AnnotationImageList(AnnotationDocument& document)
    : ImageList(readImage, {Ui::tr("Unlabelled"), Ui::tr("In progress"), Ui::tr("Finished")}), document_(document),
      classFilter_(new QComboBox), nameFilter_(new QLineEdit) {
    nameWidget(classFilter_, "class filter", Ui::tr("Filter by class"));
    classFilter_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    nameWidget(nameFilter_, "name filter", Ui::tr("Filter by name"));
    nameFilter_->setPlaceholderText(Ui::tr("Filter by name…"));
    nameFilter_->setClearButtonEnabled(true);
    addControl(classFilter_);
    addControl(nameFilter_);
    updateClassFilter();
    connect(classFilter_, &QComboBox::activated, this, &AnnotationImageList::applyFilters);
    connect(classFilter_, &QComboBox::activated, this, &ImageList::userInteracted);
    connect(nameFilter_, &QLineEdit::returnPressed, this, &ImageList::userInteracted);
    connect(nameFilter_, &QLineEdit::textChanged, this, &AnnotationImageList::applyFilters);
    connect(&document, &AnnotationDocument::classesChanged, this, &AnnotationImageList::updateClassFilter);
    connect(&document, &AnnotationDocument::imagesChanged, this, [this](const std::vector<int>& imageIndices) {
        for (const int imageIndex : imageIndices) {
            updateEntry(imageIndex, toImageEntry(document_.getRecord(imageIndex)));
        }
    });
}

void AnnotationImageList::reloadEntries(const std::string& imageName) {
    const QSignalBlocker signalBlocker(this);
    setEntries({});
    classFilter_->setCurrentIndex(0);
    nameFilter_->clear();
    updateClassFilter();
    applyFilters();
    const auto& records = document_.dataset().records;
    setEntries(mapToVector(records, toImageEntry));
    if (const auto it = std::ranges::find(records, imageName, &AnnotationRecord::name); it != records.end()) {
        selectImage(it->path);
    }
}

void AnnotationImageList::updateClassFilter() {
    const QString selectedClass = classFilter_->currentIndex() > 0 ? classFilter_->currentText() : QString();
    classFilter_->clear();
    classFilter_->addItems(QStringList{Ui::tr("All classes")} + toQStringList(document_.classes()));
    classFilter_->setCurrentIndex(std::max(0, classFilter_->findText(selectedClass)));
    if (!selectedClass.isEmpty() && classFilter_->currentIndex() == 0) {
        applyFilters();
    }
}

void AnnotationImageList::applyFilters() {
    const std::string label = classFilter_->currentIndex() > 0 ? classFilter_->currentText().toStdString() : "";
    setPredicate([this, label, text = nameFilter_->text().trimmed()](int imageIndex) {
        const AnnotationRecord& record = document_.getRecord(imageIndex);
        return (label.empty() || std::ranges::contains(record.objects, label, &Annotation::label)) &&
               (text.isEmpty() || toQString(record.name).contains(text, Qt::CaseInsensitive));
    });
}

} // namespace partscope
