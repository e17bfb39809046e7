#pragma once

#include "widgets/common/view.h"
#include "widgets/views/view_model.h"

namespace partscope {

/// The input that a view needs in addition to the model. Only the window provides a Session.
enum class RequiredInput { None, Image, OptionalImage, Results, Errors, Session };

/// A view that is invalidated whenever its view model changes.
template <class Model>
class ModelView : public View {
public:
    using ViewModelType = Model;

protected:
    explicit ModelView(Model& sharedViewModel) : viewModel(sharedViewModel) {
        connect(&viewModel, &ViewModel::changed, this, &View::invalidate);
    }

    Model& viewModel;
};

struct ViewDefinition {
    /// The stable identifier that `render --view`, lessons and other views use.
    const char* id;
    /// The untranslated tab title; null if the view has no tab.
    const char* title;
    RequiredInput requiredInput;
    /// Whether the selected image must be analysed again for each snapshot while this view is visible.
    bool isLive;
    View* (*create)(ViewModel&);
};

template <class ViewType>
View* instantiateView(ViewModel& viewModel) {
    return new ViewType(dynamic_cast<ViewType::ViewModelType&>(viewModel));
}

template <class ViewType>
consteval ViewDefinition defineView(const char* id, const char* title,
                                    RequiredInput requiredInput = RequiredInput::None, bool isLive = false) noexcept {
    return {id, title, requiredInput, isLive, instantiateView<ViewType>};
}

#define PARTSCOPE_VIEW(definition, usage) extern const ViewDefinition definition;
#include "widgets/views/views.def"
#undef PARTSCOPE_VIEW

using ViewDefinitions = std::vector<const ViewDefinition*>;

/// The model types that offer a view.
enum class ViewUsage { Classifier, Detector, Both };

/// In the order of views.def.
ViewDefinitions listViews(ViewUsage requestedUsage);

} // namespace partscope
