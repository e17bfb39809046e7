#pragma once

#include "engine/core/option_table.h"

#include <QDialog>

namespace partscope {

/// A form with an editor for each option of `table`. Edits are written directly to the bound fields, so bind the table
/// to a copy.
class OptionsDialog : public QDialog {
public:
    /// If the options are invalid, accepting leaves the dialog open and shows the cause.
    OptionsDialog(OptionTable table, QWidget* parent);

private:
    OptionTable table_;
};

} // namespace partscope
