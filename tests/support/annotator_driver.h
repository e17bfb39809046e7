#pragma once

#include "app/annotate/annotate_page.h"
#include "tests/support/window_driver.h"

namespace partscope {

/// Drives the Annotate page. Points are in image pixel coordinates.
class AnnotatorDriver : public WindowDriver {
public:
    /// Opens `directory`. If the label settings dialog appears, enters the space-separated `classes` and accepts it.
    explicit AnnotatorDriver(const std::filesystem::path& directory, const QString& classes = {});

    AnnotatePage& page() const { return dynamic_cast<AnnotatePage&>(findWidget<Page>()); }
    BoxCanvas& canvas() const { return findWidget<BoxCanvas>(); }
    const AnnotationRecord& record() const;
    std::string formatCurrentBoxes() const;
    std::vector<BoxCanvas::Item> listProposals() const;

    void dragMouse(QPointF from, QPointF to, Qt::KeyboardModifiers modifiers = {},
                   Qt::MouseButton button = Qt::LeftButton) const;
    void clickPoint(QPointF point, Qt::KeyboardModifiers modifiers = {}) const { dragMouse(point, point, modifiers); }
    void drawBox(const Box& box) const;
    /// Replaces the text of the visible line edit in the open QInputDialog, and presses Enter.
    void submitInputDialog(const QString& text) const;

    void waitForImage(const std::string& imageName) const;
    void waitForProposals() const;
};

} // namespace partscope
