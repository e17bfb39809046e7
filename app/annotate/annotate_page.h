#pragma once

#include "app/annotate/box_editor.h"
#include "app/annotate/image_cache.h"
#include "app/annotate/label_file_controller.h"
#include "widgets/annotator/shortcut_sheet.h"
#include "widgets/common/page.h"

class QLabel;
class QPushButton;
class QTabWidget;

namespace partscope {

class GalleryTab;
class AnnotationImageList;

/// The Annotate page: lays out the annotator's widgets and navigates between images.
class AnnotatePage : public Page {
public:
    AnnotatePage(DatasetSession& dataset, NoticeBar& notices);
    ~AnnotatePage() override;

    void openModel(const std::filesystem::path& file) override;

    ModelWriter modelWriter() const override;
    QWidget& activeView() const override;

    /// Shows `image` and selects `box`; deferred until the dataset has loaded.
    void showBox(const std::filesystem::path& image, const Box& box);

    const AnnotationDocument& document() const { return document_; }
    const ProposalController& proposalController() const { return controller_; }
    const BoxEditor& editor() const { return editor_; }

protected:
    void hideEvent(QHideEvent* /*event*/) override { saver_.flushEdits(); }

private:
    QWidget* createToneControls();
    QWidget* createCommandBar();
    void addPageShortcuts();

    void onDocumentOpened();
    void selectImage(int imageIndex);
    /// Every change of the displayed image goes through this function.
    void loadImage(int imageIndex);

    void finishAndAdvance(bool canDiscardStoredProposals = false);
    void selectMostUncertainImage();
    void openBox(int imageIndex, const Box& box, const std::string& suggestedClass);
    void selectClass(const std::string& name);
    void refreshCommands();
    QString formatHint() const;

    NoticeBar& notices_;
    AnnotationDocument& document_;
    LabelSaver& saver_;
    LabelFileController fileController_;
    ProposalController controller_;
    BoxCanvas* canvas_;
    BoxEditor editor_;
    AnnotationImageList* imageList_;
    GalleryTab* gallery_;
    QTabWidget* tabs_;
    QPushButton* finishButton_;
    QPushButton* settingsButton_;
    QLabel* hintLabel_;
    std::vector<ShortcutGroup> shortcutGroups_;
    /// The last requested image. It is displayed once editor_.imageIndex() equals it.
    int requestedIndex_ = -1;
    std::string requestedName_;
    std::function<void()> onImageShown_;
    std::optional<std::pair<std::filesystem::path, Box>> pendingBox_;
    ImageCache imageCache_;
    TaskQueue modelQueue_{notices_.createErrorHandler()};
};

} // namespace partscope
