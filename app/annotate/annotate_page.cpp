#include "app/annotate/annotate_page.h"

#include "app/annotate/annotation_image_list.h"
#include "app/annotate/editing_shortcuts.h"
#include "app/annotate/gallery_tab.h"
#include "app/annotate/label_issues_tab.h"
#include "app/annotate/side_panel.h"
#include "app/common/weights_offer.h"
#include "app/session/preferences.h"
#include "engine/io/detector_file.h"
#include "engine/io/image_file.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/notice_bar.h"

#include <QAction>
#include <QTabBar>
#include <QTabWidget>

namespace partscope {

namespace {

QString getStoredProposalsPrompt() {
    return Ui::tr(
        "This image has unreviewed proposals from its label file. Accept them, or discard them, to finish it.");
}

} // namespace

AnnotatePage::AnnotatePage(DatasetSession& dataset, NoticeBar& notices)
    : notices_(notices), document_(dataset.document()), saver_(dataset.saver()),
      fileController_(dataset, notices, *this), controller_(document_, dataset.weights(), dataset.workers(), readImage),
      canvas_(new BoxCanvas), editor_(document_, controller_, *canvas_), imageList_(new AnnotationImageList(document_)),
      gallery_(new GalleryTab(document_)), tabs_(new QTabWidget),
      finishButton_(createButton("finish", Ui::tr("Finish and next"),
                                 Ui::tr("Mark the image as fully labelled (Space)"), "primary")),
      settingsButton_(
          createButton("label settings", {}, Ui::tr("Label format, label directory and class list"), "flat")),
      hintLabel_(new ElidedLabel("muted")), shortcutGroups_(addEditingShortcuts(*canvas_, editor_)),
      imageCache_(readImage) {
    auto* issuesTab = new LabelIssuesTab(document_, dataset.weights().encoderLoader(), dataset.workers());
    auto* sidePanel = new SidePanel(document_, controller_, editor_);
    tabs_->addTab(canvas_, Ui::tr("Image"));
    tabs_->addTab(gallery_, Ui::tr("Gallery"));
    tabs_->addTab(issuesTab, Ui::tr("Label issues"));
    tabs_->tabBar()->setAccessibleName(Ui::tr("Views"));
    tabs_->setCornerWidget(createToneControls());
    QWidget* panes =
        createPanes(createCard(imageList_, 8), createCard(tabs_, 4),
                    createCard(createColumn(
                        {{sidePanel, 1}, createRow({createWeightsOffer(dataset.weights())}, {.margins = {4, 0, 4, 0}})},
                        {{8, 8, 8, 8}, 0})));
    setLayout(createColumn({{panes, 1}, createCommandBar()}, {.margins = {}, .spacing = 8}));
    addPageShortcuts();
    setFocusProxy(canvas_);

    const auto restoreFocus = [this] { tabs_->currentWidget()->setFocus(); };
    connect(tabs_, &QTabWidget::currentChanged, this, restoreFocus);
    connect(tabs_, &QTabWidget::currentChanged, this, &AnnotatePage::refreshCommands);
    connect(sidePanel, &SidePanel::editingFinished, this, restoreFocus);
    connect(sidePanel, &SidePanel::editingFinished, canvas_, &BoxCanvas::cancelGesture);
    connect(sidePanel, &SidePanel::classSelected, this, &AnnotatePage::selectClass);
    connect(sidePanel, &SidePanel::uncertainImageRequested, this, &AnnotatePage::selectMostUncertainImage);
    connect(imageList_, &ImageList::currentChanged, this, [this](const auto&, int index) { loadImage(index); });
    connect(imageList_, &ImageList::userInteracted, this, [this] {
        tabs_->setCurrentWidget(canvas_);
        canvas_->setFocus();
    });
    connect(gallery_, &CropTab::boxActivated, this, &AnnotatePage::openBox);
    connect(issuesTab, &CropTab::boxActivated, this, &AnnotatePage::openBox);
    connect(&document_, &AnnotationDocument::datasetOpened, this, &AnnotatePage::onDocumentOpened);
    connect(&document_, &AnnotationDocument::imageRestored, this, &AnnotatePage::selectImage);
    connect(&editor_, &BoxEditor::stateChanged, this, &AnnotatePage::refreshCommands);
    connect(canvas_, &BoxCanvas::selectionChanged, this, [this] { hintLabel_->setText(formatHint()); });
    connect(&saver_, &LabelSaver::stateChanged, this, &AnnotatePage::refreshCommands);
    connect(&controller_, &ProposalController::modelChanged, this, &Page::modelChanged);

    onDocumentOpened();
}

AnnotatePage::~AnnotatePage() {
    // The child widgets reference data members, so they are deleted first.
    document_.undoStack().disconnect();
    tabs_->disconnect(this);
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
}

QWidget* AnnotatePage::createToneControls() {
    const std::array sliders{createSlider("brightness", Ui::tr("Brightness"), -10, 10),
                             createSlider("contrast", Ui::tr("Contrast"), -10, 10)};
    auto* controls = new QWidget;
    auto* row = new QHBoxLayout(controls);
    row->setContentsMargins(0, 0, 6, 6);
    for (QSlider* slider : sliders) {
        slider->setToolTip(Ui::tr("Affects the display only"));
        slider->setPageStep(2);
        slider->setFixedWidth(84);
        slider->setFocusPolicy(Qt::TabFocus);
        row->addSpacing(8);
        row->addWidget(createLabel(slider->accessibleName(), "muted"));
        row->addWidget(slider);
        connect(slider, &QSlider::valueChanged, this, [this, sliders] {
            canvas_->viewport().setTone(sliders[0]->value() / 10.0, sliders[1]->value() / 10.0);
            canvas_->update();
        });
    }
    connect(tabs_, &QTabWidget::currentChanged, controls, [=](int index) { controls->setVisible(index == 0); });
    return controls;
}

QWidget* AnnotatePage::createCommandBar() {
    QBoxLayout* row = createRow({}, {.margins = {10, 8, 10, 8}});
    const auto addButton = [&](QPushButton* button, const std::function<void()>& callback) {
        row->addWidget(button);
        connect(button, &QPushButton::clicked, this, callback);
        return button;
    };
    QUndoStack& undoStack = document_.undoStack();
    addButton(createButton("previous", Ui::tr("Previous"), Ui::tr("Previous image (A)")),
              [this] { imageList_->moveSelection(-1); });
    addButton(createButton("next", Ui::tr("Next"), Ui::tr("Next image, without finishing this one (D)")),
              [this] { imageList_->moveSelection(1); });
    addButton(finishButton_, [this] { finishAndAdvance(); });
    for (const bool isUndo : {true, false}) {
        const QString actionName = isUndo ? Ui::tr("Undo") : Ui::tr("Redo");
        QPushButton* button = addButton(createButton(isUndo ? "undo" : "redo", actionName, {}, "flat"),
                                        [&undoStack, isUndo] { isUndo ? undoStack.undo() : undoStack.redo(); });
        button->setEnabled(false);
        const auto textChanged = isUndo ? &QUndoStack::undoTextChanged : &QUndoStack::redoTextChanged;
        connect(&undoStack, textChanged, button, [button, actionName](const QString& commandText) {
            button->setEnabled(!commandText.isEmpty());
            button->setToolTip(actionName + ": " + commandText);
        });
    }
    hintLabel_->setObjectName("hint");
    row->addSpacing(6);
    row->addWidget(hintLabel_, 1);
    addButton(settingsButton_, [this] { fileController_.editSettings(); });
    addButton(createButton("export labels", Ui::tr("Export…"), Ui::tr("Export the labels to another format")),
              [this] { fileController_.promptForExport(); });
    addButton(createButton("show shortcuts", Ui::tr("Shortcuts"), Ui::tr("Keyboard and mouse shortcuts (F1)")),
              [this] { showShortcutSheet(this, shortcutGroups_); });
    return createCard(row);
}

void AnnotatePage::addPageShortcuts() {
    for (int classIndex = 0; classIndex < 9; ++classIndex) {
        addShortcut(*this, Ui::tr("Class"), {Qt::Key_1 + classIndex}, [this, classIndex] {
            if (classIndex < sizeOf(document_.classes())) {
                const std::string name = document_.classes()[classIndex];
                gallery_->isVisible() && gallery_->hasSelection() ? gallery_->relabelSelected(name) : selectClass(name);
            }
        });
    }
    addShortcut(*this, Ui::tr("Save"), {Qt::CTRL | Qt::Key_S}, [this] {
        saver_.flushEdits();
        notices_.showTransientMessage(Ui::tr("Edits are saved automatically."));
    });
    const auto reopenImage = [this] {
        if (editor_.imageIndex() >= 0) {
            document_.editImage(Ui::tr("Reopen image"), editor_.imageIndex(), [](AnnotationRecord& record) {
                record.reviewStatus = std::min(record.reviewStatus, ReviewStatus::InProgress);
            });
        }
    };
    QAction* finishAction =
        addShortcut(*canvas_, Ui::tr("Finish and next"), {Qt::Key_Space}, [this] { finishAndAdvance(); });
    finishAction->setAutoRepeat(false);
    QUndoStack& undoStack = document_.undoStack();
    QAction* undoAction =
        addShortcut(*this, Ui::tr("Undo (across images)"), {Qt::CTRL | Qt::Key_Z}, [&undoStack] { undoStack.undo(); });
    QAction* redoAction = addShortcut(*this, Ui::tr("Redo"), {Qt::CTRL | Qt::Key_Y, Qt::CTRL | Qt::SHIFT | Qt::Key_Z},
                                      [&undoStack] { undoStack.redo(); });
    undoAction->setEnabled(false);
    redoAction->setEnabled(false);
    connect(&undoStack, &QUndoStack::canUndoChanged, undoAction, &QAction::setEnabled);
    connect(&undoStack, &QUndoStack::canRedoChanged, redoAction, &QAction::setEnabled);
    shortcutGroups_.insert(
        shortcutGroups_.begin() + 1,
        {Ui::tr("Images"),
         {addShortcut(*canvas_, Ui::tr("Next"), {Qt::Key_D, Qt::Key_PageDown, Qt::CTRL | Qt::SHIFT | Qt::Key_D},
                      [this] { imageList_->moveSelection(1); }),
          addShortcut(*canvas_, Ui::tr("Previous"), {Qt::Key_A, Qt::Key_PageUp, Qt::CTRL | Qt::SHIFT | Qt::Key_A},
                      [this] { imageList_->moveSelection(-1); }),
          finishAction, addShortcut(*canvas_, Ui::tr("Mark as in progress"), {Qt::SHIFT | Qt::Key_Space}, reopenImage),
          addShortcut(*canvas_, Ui::tr("Most uncertain image"), {Qt::Key_N}, [this] { selectMostUncertainImage(); }),
          undoAction, redoAction, addShortcut(*this, Ui::tr("Show shortcuts"), {Qt::Key_F1, Qt::Key_Question}, [this] {
              showShortcutSheet(this, shortcutGroups_);
          })}});
}

void AnnotatePage::openModel(const std::filesystem::path& file) {
    modelQueue_.enqueue([file](const Workers&) { return loadDetector(file); },
                        [this, file](const std::shared_ptr<const DetectorSnapshot>& snapshot) {
                            controller_.setLoadedModel(snapshot->model);
                            addRecentPath(toQString(file));
                        });
}

Page::ModelWriter AnnotatePage::modelWriter() const {
    const auto model = controller_.trainedSnapshot();
    return model ? [model](const std::filesystem::path& file) { saveDetector(file, *model); } : ModelWriter();
}

QWidget& AnnotatePage::activeView() const {
    return *tabs_->currentWidget();
}

void AnnotatePage::onDocumentOpened() {
    // Keep the current image if the user navigated while the labels were loading.
    imageList_->reloadEntries(requestedName_.empty() || !document_.isLoaded() ? document_.settings().lastImageName
                                                                              : requestedName_);
    if (document_.dataset().records.empty()) {
        requestedIndex_ = -1;
        imageCache_.requestImages({}, {});
        canvas_->setImage(nullptr, Ui::tr("Open a directory of images, or drop one here, to annotate it."));
    } else {
        loadImage(imageList_->findNeighbour(0));
    }
    if (document_.isLoaded() && pendingBox_) {
        const auto [image, box] = *pendingBox_;
        pendingBox_.reset();
        showBox(image, box);
    }
    refreshCommands();
}

void AnnotatePage::showBox(const std::filesystem::path& image, const Box& box) {
    const auto& records = document_.dataset().records;
    const auto it = std::ranges::find(records, image, &AnnotationRecord::path);
    if (it != records.end() && document_.isLoaded()) {
        openBox(static_cast<int>(it - records.begin()), box, {});
    } else {
        pendingBox_ = {image, box};
    }
}

void AnnotatePage::selectImage(int imageIndex) {
    imageList_->selectImage(document_.getRecord(imageIndex).path);
}

void AnnotatePage::loadImage(int imageIndex) {
    if (notices_.text() == getStoredProposalsPrompt()) {
        notices_.clear();
    }
    requestedIndex_ = imageIndex;
    requestedName_ = document_.isLoaded() ? "" : document_.getRecord(imageIndex).name;
    std::vector paths{document_.getRecord(imageIndex).path};
    for (const int rowOffset : {1, -1}) {
        if (const int neighbourIndex = imageList_->findNeighbour(rowOffset); neighbourIndex >= 0) {
            paths.push_back(document_.getRecord(neighbourIndex).path);
        }
    }
    controller_.setCurrentImage(imageIndex, imageList_->findNeighbour(1));
    document_.setLastViewedImage(imageIndex);
    imageCache_.requestImages(std::move(paths), [this, imageIndex](const ImageCache::LoadResult& image) {
        canvas_->setImage(image.value_or(nullptr),
                          toQString(image ? document_.getReadOnlyReason(imageIndex) : image.error()));
        canvas_->setAccessibleName(toQString(document_.getRecord(imageIndex).name));
        editor_.showImage(imageIndex);
        if (const auto callback = std::exchange(onImageShown_, {})) {
            callback();
        }
    });
}

void AnnotatePage::finishAndAdvance(bool canDiscardStoredProposals) {
    // An image cannot be marked as finished before it is displayed.
    if (requestedIndex_ < 0 || editor_.imageIndex() != requestedIndex_ || canvas_->isGestureActive()) {
        return;
    }
    if (editor_.hasStoredProposals() && !canDiscardStoredProposals) {
        const auto finishImage = [this](bool shouldAccept) {
            if (shouldAccept) {
                editor_.acceptAll();
            }
            finishAndAdvance(!shouldAccept);
        };
        notices_.showPrompt(getStoredProposalsPrompt(), {{Ui::tr("Accept all"), std::bind_front(finishImage, true)},
                                                         {Ui::tr("Discard"), std::bind_front(finishImage, false)}});
        return;
    }
    if (!canvas_->imageSize().isEmpty()) {
        controller_.finishImage(requestedIndex_);
    }
    imageList_->moveSelection(1);
}

void AnnotatePage::selectMostUncertainImage() {
    hintLabel_->setText(Ui::tr("Searching for the most uncertain image…"));
    controller_.findMostUncertainImage([this, startIndex = requestedIndex_](int imageIndex) {
        if (imageIndex >= 0 && requestedIndex_ == startIndex) {
            tabs_->setCurrentWidget(canvas_);
            selectImage(imageIndex);
        } else if (imageIndex < 0) {
            hintLabel_->setText(Ui::tr("There is no other unfinished image."));
        }
    });
}

void AnnotatePage::openBox(int imageIndex, const Box& box, const std::string& suggestedClass) {
    tabs_->setCurrentWidget(canvas_);
    onImageShown_ = [this, imageIndex, box, suggestedClass] {
        if (editor_.imageIndex() == imageIndex) {
            editor_.selectOrProposeBox(box, suggestedClass);
        }
    };
    requestedIndex_ == imageIndex ? loadImage(imageIndex) : selectImage(imageIndex);
}

void AnnotatePage::selectClass(const std::string& name) {
    if (!canvas_->isVisible()) {
        canvas_->setSelection({});
    }
    editor_.selectClass(name);
}

void AnnotatePage::refreshCommands() {
    if (notices_.text() == getStoredProposalsPrompt() && !editor_.hasStoredProposals()) {
        notices_.clear();
    }
    gallery_->showClass(editor_.drawingClass());
    finishButton_->setEnabled(editor_.imageIndex() >= 0 && canvas_ == tabs_->currentWidget());
    settingsButton_->setText(fileController_.formatStatus());
    settingsButton_->setVisible(!fileController_.formatStatus().isEmpty());
    settingsButton_->setEnabled(document_.isLoaded() || document_.needsLabelDirectory());
    hintLabel_->setText(formatHint());
}

QString AnnotatePage::formatHint() const {
    if (editor_.imageIndex() < 0 || canvas_ != tabs_->currentWidget()) {
        return {};
    }
    const AnnotationRecord& record = document_.getRecord(editor_.imageIndex());
    if (const auto [index, count] = editor_.getAlternativePosition(); count > 0) {
        return Ui::tr("Box %1 of %2: the wheel shows the others, E accepts, Esc cancels.").arg(index + 1).arg(count);
    }
    if (!canvas_->selection().empty()) {
        return canvas_->selection().back() >= sizeOf(record.objects)
                   ? Ui::tr("E or an edit accepts the proposal, Q rejects it, C selects the next class.")
                   : Ui::tr("1 to 9 set the class, X marks as difficult, Del deletes, Esc deselects.");
    }
    if (editor_.hasStoredProposals()) {
        return Ui::tr("Dashed boxes are proposals: Enter accepts all, E reviews each.");
    }
    if (editor_.proposalCount() > 0) {
        return Ui::tr("Dashed boxes are proposals: Enter accepts all, E reviews each, Space discards the rest.");
    }
    if (record.reviewStatus == ReviewStatus::Reviewed) {
        return Ui::tr("Finished, but still editable. Shift+Space reopens the image for proposals.");
    }
    if (!record.objects.empty()) {
        return Ui::tr("Press Space when every object has a box.");
    }
    return controller_.canProposeAtPoint() ? Ui::tr("Click an object, or drag around it, to get its box.")
                                           : Ui::tr("Drag around an object to draw its box.");
}

} // namespace partscope
