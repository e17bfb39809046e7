#include "widgets/common/view.h"

#include "widgets/common/controls.h"

#include <QEvent>
#include <QStackedLayout>

namespace partscope {

View::View()
    : title_(new ElidedLabel("heading")), explanation_(createParagraph({})),
      emptyTitle_(createParagraph({}, "heading")), emptyExplanation_(createParagraph({})),
      figureLayout_(createColumn({title_, explanation_, createSpacing(6)}, {{14, 12, 14, 12}, 3})),
      pages_(new QStackedLayout(this)) {
    QLabel* icon = createParagraph({}, "");
    icon->setPixmap(QIcon(":/partscope.svg").pixmap(44, 44, QIcon::Disabled));
    for (QLabel* label : {icon, emptyTitle_, emptyExplanation_}) {
        label->setAlignment(Qt::AlignCenter);
    }
    QBoxLayout* emptyLayout = createColumn({createStretch(), icon, emptyTitle_, emptyExplanation_, createStretch()},
                                           {.margins = {70, 0, 70, 0}});
    for (QBoxLayout* layout : {figureLayout_, emptyLayout}) {
        pages_->widget(pages_->addWidget(new QWidget))->setLayout(layout);
    }
}

void View::useEmbeddedStyle() {
    figureLayout_->setContentsMargins(0, 0, 0, 0);
    pages_->widget(1)->layout()->setContentsMargins(0, 0, 0, 0);
    title_->setProperty("role", "strong");
}

void View::invalidate() {
    isStale_ = true;
    if (isVisible()) {
        forceRefresh();
    }
}

View::Caption View::forceRefresh() {
    isStale_ = false;
    caption_ = refreshBody();
    (caption_.isReady ? title_ : emptyTitle_)->setText(caption_.title);
    setHintVisible(true);
    pages_->setCurrentIndex(caption_.isReady ? 0 : 1);
    setAccessibleName(caption_.title);
    update();
    return caption_;
}

void View::setHintVisible(bool visible) {
    (caption_.isReady ? explanation_ : emptyExplanation_)
        ->setText((caption_.explanation + " " + (visible ? caption_.hint : "")).trimmed());
}

void View::showEvent(QShowEvent* /*event*/) {
    if (isStale_) {
        forceRefresh();
    }
}

void View::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        invalidate();
    }
}

} // namespace partscope
