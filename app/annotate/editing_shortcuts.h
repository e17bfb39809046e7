#pragma once

#include "app/annotate/box_editor.h"
#include "widgets/annotator/shortcut_sheet.h"

namespace partscope {

/// Adds the box, proposal and view shortcuts to `canvas`, and returns them grouped for the shortcut dialog.
std::vector<ShortcutGroup> addEditingShortcuts(BoxCanvas& canvas, BoxEditor& editor);

} // namespace partscope
