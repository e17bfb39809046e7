#pragma once

#include "engine/core/sequences.h"
#include "widgets/base/ui_text.h"
#include "widgets/views/view_registry.h"

#include <QTabBar>
#include <QTabWidget>

namespace partscope {

/// Arranges the views of one model. Callers address a view by its id, and must allow for several visible views.
class ViewContainer : public QTabWidget {
public:
    ViewContainer(const ViewDefinitions& definitions, ViewModel& viewModel)
        : definitions_(filterToVector(definitions, [](const auto* view) { return view->title != nullptr; })) {
        tabBar()->setAccessibleName(Ui::tr("Views"));
        for (const ViewDefinition* definition : definitions_) {
            View* view = definition->create(viewModel);
            view->setObjectName(QString(definition->id) + " view");
            addTab(view, QCoreApplication::translate("views", definition->title));
        }
    }

    QStringList listIds() const {
        return definitions_ | std::views::transform(&ViewDefinition::id) | std::ranges::to<QStringList>();
    }
    QString getTitle(const QString& id) const { return tabText(static_cast<int>(listIds().indexOf(id))); }
    void showView(const QString& id) { setCurrentIndex(static_cast<int>(listIds().indexOf(id))); }
    /// Activates the view `offset` positions after the active one, cyclically.
    void showNextView(int offset) { setCurrentIndex((currentIndex() + offset + count()) % count()); }
    QWidget& activeView() const { return *currentWidget(); }
    bool hasVisibleLiveView() const {
        return std::ranges::any_of(makeIndices(count()),
                                   [&](int i) { return definitions_[i]->isLive && widget(i)->isVisible(); });
    }

    /// Otherwise every caption change recomputes the word-wrapped layout of all views, including hidden ones.
    bool hasHeightForWidth() const override { return false; }

private:
    ViewDefinitions definitions_;
};

} // namespace partscope
