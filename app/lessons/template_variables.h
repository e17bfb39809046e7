#pragma once

#include "app/lessons/lesson.h"
#include "widgets/views/view_model.h"

namespace partscope {

/// Every variable is always present; its value is empty if the model cannot provide it yet.
TemplateVariables computeTemplateVariables(const ViewModel& viewModel);

} // namespace partscope
