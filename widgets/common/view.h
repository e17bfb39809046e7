#pragma once

#include "widgets/common/figure_widget.h"

#include <QBoxLayout>

class QLabel;
class QStackedLayout;

namespace partscope {

/// A figure with a title and an explanation, or an empty state while it has no data. It refreshes only while visible.
class View : public QWidget {
public:
    struct Caption {
        QString title;
        QString explanation;
        /// If false, the caption is shown as an empty state instead of the figure.
        bool isReady = true;
        /// Describes the mouse interactions. Appended to `explanation`, except in exported figures.
        QString hint;
    };

    View();

    /// Removes the margins and uses a smaller title, for a view nested in another.
    void useEmbeddedStyle();
    /// Call when the displayed data changes. The refresh is deferred while the view is hidden.
    void invalidate();
    /// Refreshes immediately, even if the view is hidden.
    Caption forceRefresh();
    void setHintVisible(bool visible);

protected:
    /// A figure with the Qt object name `name`, painted by the view's member function `draw` unless the view shows its
    /// empty state.
    FigureWidget* createFigure(this auto& view, auto draw, const char* name = "") {
        const auto paint = [&view, draw](FigurePainter& painter) {
            if (view.caption_.isReady) {
                (view.*draw)(painter);
            }
        };
        return new FigureWidget(paint, name);
    }
    void setBody(QLayout* body) { figureLayout_->addLayout(body, 1); }
    void setBody(QWidget* body) { figureLayout_->addWidget(body, 1); }
    /// Updates the body and returns its caption.
    virtual Caption refreshBody() = 0;

    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QLabel* title_;
    QLabel* explanation_;
    QLabel* emptyTitle_;
    QLabel* emptyExplanation_;
    QBoxLayout* figureLayout_;
    QStackedLayout* pages_;
    Caption caption_{.isReady = false};
    bool isStale_ = true;
};

} // namespace partscope
