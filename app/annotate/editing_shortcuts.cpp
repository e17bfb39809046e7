#include "app/annotate/editing_shortcuts.h"

#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QAction>

namespace partscope {
namespace {

/// For keys that lists and text fields also handle.
QAction* restrictToFocus(QAction* action) {
    action->setShortcutContext(Qt::WidgetShortcut);
    return action;
}

void addArrowShortcuts(BoxCanvas& canvas, BoxEditor& editor) {
    const std::map<Qt::Key, QPoint> directions{
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    for (const auto& [key, direction] : directions) {
        for (const Qt::Modifiers modifiers : {Qt::Modifiers(), {Qt::SHIFT}, {Qt::CTRL}, Qt::CTRL | Qt::SHIFT}) {
            const QPoint offset = direction * (modifiers.testFlag(Qt::SHIFT) ? 10 : 1);
            const auto nudge = [=, &editor] { editor.nudgeSelection(offset, modifiers.testFlag(Qt::CTRL)); };
            restrictToFocus(addShortcut(canvas, Ui::tr("Nudge"), {modifiers | key}, nudge));
        }
    }
}

} // namespace

std::vector<ShortcutGroup> addEditingShortcuts(BoxCanvas& canvas, BoxEditor& editor) {
    using enum Qt::Key;
    using Qt::CTRL;
    const auto add = [&](const QString& text, const QList<QKeySequence>& keys, auto... callback) {
        return addShortcut(canvas, text, keys, std::bind_front(callback...));
    };
    const auto zoomBy = [&canvas](double factor) { canvas.setZoom(factor * canvas.viewport().scale()); };
    const auto fitToWindow = [&canvas] {
        canvas.viewport().fitToArea();
        canvas.update();
    };
    addArrowShortcuts(canvas, editor);
    restrictToFocus(add(Ui::tr("Select the previous box"), {Key_Backtab}, &BoxEditor::selectNext, &editor, -1));
    return {
        {Ui::tr("Boxes"),
         {add(Ui::tr("Draw over an existing box"), {Key_W, Key_R, CTRL | Key_R}, &BoxCanvas::enterDrawMode, &canvas),
          restrictToFocus(add(Ui::tr("Cancel or deselect"), {Key_Escape}, &BoxCanvas::cancelGesture, &canvas)),
          restrictToFocus(add(Ui::tr("Select the next box"), {Key_Tab}, &BoxEditor::selectNext, &editor, 1)),
          add(Ui::tr("Select all"), {CTRL | Key_A}, &BoxEditor::selectAll, &editor),
          add(Ui::tr("Enter a class name"), {CTRL | Key_E}, &BoxEditor::showClassDialog, &editor),
          add(Ui::tr("Toggle difficult"), {Key_X}, &BoxEditor::toggleDifficult, &editor),
          add(Ui::tr("Delete"), {Key_Delete, Key_Backspace}, &BoxEditor::deleteSelection, &editor),
          add(Ui::tr("Duplicate"), {CTRL | Key_D}, &BoxEditor::duplicateSelection, &editor),
          add(Ui::tr("Copy"), {CTRL | Key_C}, &BoxEditor::copySelection, &editor),
          add(Ui::tr("Paste"), {CTRL | Key_V}, &BoxEditor::pasteBoxes, &editor),
          add(Ui::tr("Copy boxes from the previous image"), {CTRL | Key_P}, &BoxEditor::copyFromPreviousImage,
              &editor)},
         {{Ui::tr("Drag"), Ui::tr("Draw, move or resize")},
          {Ui::tr("Click again"), Ui::tr("Select the box underneath")},
          {Ui::tr("Shift+click or drag"), Ui::tr("Select multiple boxes")},
          {Ui::tr("1 to 9"), Ui::tr("Set the class of selected and new boxes")},
          {Ui::tr("Arrows"), Ui::tr("Nudge; Shift by 10, Ctrl to resize")}}},
        {Ui::tr("Proposals"),
         {restrictToFocus(add(Ui::tr("Accept all"), {Key_Return, Key_Enter}, &BoxEditor::acceptAll, &editor)),
          add(Ui::tr("Accept selected"), {Key_E}, &BoxEditor::acceptSelected, &editor),
          add(Ui::tr("Reject selected"), {Key_Q}, &BoxEditor::rejectSelected, &editor),
          add(Ui::tr("Next class, by score"), {Key_C}, &BoxEditor::cycleClass, &editor)},
         {{Ui::tr("Click or Alt+click"), Ui::tr("Propose a box for an object")},
          {Ui::tr("Wheel after a click"), Ui::tr("Step through alternatives")}}},
        {Ui::tr("View"),
         {add(Ui::tr("Zoom in"), {CTRL | Key_Plus, CTRL | Key_Equal}, zoomBy, 1.25),
          add(Ui::tr("Zoom out"), {CTRL | Key_Minus}, zoomBy, 0.8),
          add(Ui::tr("Actual size"), {CTRL | Key_0}, &BoxCanvas::setZoom, &canvas, 1),
          add(Ui::tr("Fit to window"), {Key_F, CTRL | Key_F}, fitToWindow),
          add(Ui::tr("Hide or show the boxes"), {Key_T, CTRL | Key_H}, &BoxCanvas::toggleBoxes, &canvas)},
         {{Ui::tr("Wheel"), Ui::tr("Zoom at the cursor")}, {Ui::tr("Right or middle drag"), Ui::tr("Pan")}}},
    };
}

} // namespace partscope
