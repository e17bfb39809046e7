#include "widgets/common/controls.h"

#include <QAbstractItemView>
#include <QMenu>
#include <QPainter>
#include <QStyledItemDelegate>

namespace partscope {
namespace {

struct ItemDelegate : QStyledItemDelegate {
    ItemDelegate(QObject* parent, QSize size, ItemPainter callback)
        : QStyledItemDelegate(parent), itemSize(size), paintItem(std::move(callback)) {}

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return itemSize;
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        painter->save();
        painter->setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
        painter->setPen(Qt::NoPen);
        paintItem(*painter, Theme::fromPalette(option.widget->window()->palette()), option.rect, index.row(),
                  option.state.testFlag(QStyle::State_Selected));
        painter->restore();
    }

    QSize itemSize;
    ItemPainter paintItem;
};

QBoxLayout* fillLayout(QBoxLayout* layout, std::initializer_list<LayoutItem> items, LayoutStyle style) {
    layout->setContentsMargins(style.margins);
    layout->setSpacing(style.spacing);
    for (const LayoutItem& item : items) {
        item.addTo(*layout);
    }
    return layout;
}

} // namespace

QLabel* createLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setProperty("role", role);
    return label;
}

QLabel* createParagraph(const QString& text, const char* role) {
    QLabel* label = createLabel(text, role);
    label->setWordWrap(true);
    return label;
}

void nameWidget(QWidget* widget, const QString& name, const QString& accessibleName, const QString& toolTip) {
    widget->setObjectName(name);
    widget->setAccessibleName(accessibleName);
    widget->setToolTip(toolTip);
}

QSlider* createSlider(const QString& name, const QString& accessibleName, int minimum, int maximum) {
    auto* slider = new QSlider(Qt::Horizontal);
    nameWidget(slider, name, accessibleName);
    slider->setRange(minimum, maximum);
    return slider;
}

QPushButton* createButton(const QString& name, const QString& text, const QString& toolTip, const char* role) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setToolTip(toolTip);
    button->setProperty("role", role);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

void connectPopupMenu(QPushButton* button, QMenu* menu) {
    QObject::connect(button, &QPushButton::clicked, menu,
                     [=] { menu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
}

QFrame* createCard(QLayout* content) {
    auto* card = new QFrame;
    card->setProperty("role", "card");
    card->setLayout(content);
    return card;
}

QFrame* createCard(QWidget* content, int margin) {
    return createCard(createColumn({content}, {.margins = {margin, margin, margin, margin}}));
}

QSplitter* createPanes(QWidget* imagePane, QWidget* viewPane, QWidget* detailsPane) {
    auto* panes = new QSplitter;
    panes->setObjectName("panes");
    panes->setChildrenCollapsible(false);
    panes->setHandleWidth(8);
    panes->addWidget(imagePane);
    panes->addWidget(viewPane);
    panes->addWidget(detailsPane);
    imagePane->setMinimumWidth(170);
    detailsPane->setMinimumWidth(220);
    panes->setStretchFactor(1, 1);
    resetPanes(*panes);
    return panes;
}

void resetPanes(QSplitter& panes) {
    panes.setSizes({220, std::max(840, panes.width() - 496), 260});
}

LayoutItem createSpacing(int size) {
    return LayoutItem([size](QBoxLayout& parent) { parent.addSpacing(size); });
}

LayoutItem createStretch(int stretch) {
    return LayoutItem([stretch](QBoxLayout& parent) { parent.addStretch(stretch); });
}

QBoxLayout* createRow(std::initializer_list<LayoutItem> items, LayoutStyle style) {
    return fillLayout(new QHBoxLayout, items, style);
}

QBoxLayout* createColumn(std::initializer_list<LayoutItem> items, LayoutStyle style) {
    return fillLayout(new QVBoxLayout, items, style);
}

ElidedLabel::ElidedLabel(const char* role) {
    setTextFormat(Qt::PlainText);
    setProperty("role", role);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter(this).drawText(rect(), static_cast<int>(alignment()) | Qt::TextSingleLine,
                            fontMetrics().elidedText(text(), Qt::ElideRight, width()));
}

void setItemPainter(QAbstractItemView& view, QSize itemSize, ItemPainter paintItem) {
    view.setItemDelegate(new ItemDelegate(&view, itemSize, std::move(paintItem)));
}

QAction* addShortcut(QWidget& owner, const QString& text, const QList<QKeySequence>& keys,
                     const std::function<void()>& callback) {
    QAction* action = owner.addAction(text);
    action->setShortcuts(keys);
    QObject::connect(action, &QAction::triggered, &owner, callback);
    return action;
}

} // namespace partscope
