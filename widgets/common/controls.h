#pragma once

// Factories for styled widgets and layouts. `role` selects a rule in resources/style.qss.

#include "widgets/common/theme.h"

#include <QAction>
#include <QBoxLayout>
#include <QFrame>
#include <QLabel>
#include <QPushButton>
#include <QSlider>
#include <QSplitter>

class QAbstractItemView;

namespace partscope {

/// `text` is never interpreted as rich text.
QLabel* createLabel(const QString& text, const char* role = "");
/// A label with word wrap.
QLabel* createParagraph(const QString& text, const char* role = "muted");
/// `name` is the Qt object name, which tests use for lookup.
void nameWidget(QWidget* widget, const QString& name, const QString& accessibleName, const QString& toolTip = {});
QSlider* createSlider(const QString& name, const QString& accessibleName, int minimum, int maximum);
QPushButton* createButton(const QString& name, const QString& text, const QString& toolTip = {}, const char* role = "");
/// Opens `menu` below `button` when that is clicked.
void connectPopupMenu(QPushButton* button, QMenu* menu);
QFrame* createCard(QLayout* content);
QFrame* createCard(QWidget* content, int margin);
/// A horizontal splitter with three panes.
QSplitter* createPanes(QWidget* imagePane, QWidget* viewPane, QWidget* detailsPane);
void resetPanes(QSplitter& panes);

/// A widget, a nested layout or a gap in a row or column.
struct LayoutItem {
    LayoutItem(QWidget* widget, int stretch = 0, Qt::Alignment alignment = {})
        : addTo([=](QBoxLayout& box) { box.addWidget(widget, stretch, alignment); }) {}
    LayoutItem(QLayout* layout, int stretch = 0) : addTo([=](QBoxLayout& box) { box.addLayout(layout, stretch); }) {}
    explicit LayoutItem(std::function<void(QBoxLayout&)> add) : addTo(std::move(add)) {}

    std::function<void(QBoxLayout&)> addTo;
};

/// A negative value selects the default of the application's style.
struct LayoutStyle {
    QMargins margins{-1, -1, -1, -1};
    int spacing = -1;
};

LayoutItem createSpacing(int size);
LayoutItem createStretch(int stretch = 0);
QBoxLayout* createRow(std::initializer_list<LayoutItem> items, LayoutStyle style = {});
QBoxLayout* createColumn(std::initializer_list<LayoutItem> items, LayoutStyle style = {});

/// A single-line plain-text label that elides its text instead of widening the window.
class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(const char* role = "");

protected:
    void paintEvent(QPaintEvent* event) override;
};

/// Paints the item `row` in `rect`. The painter is antialiased and has no pen; its state is restored afterwards.
using ItemPainter = std::function<void(QPainter&, const Theme&, QRect rect, int row, bool isSelected)>;
void setItemPainter(QAbstractItemView& view, QSize itemSize, ItemPainter paintItem);

/// Adds a window-wide shortcut that is active while `owner` is visible.
QAction* addShortcut(QWidget& owner, const QString& text, const QList<QKeySequence>& keys,
                     const std::function<void()>& callback);

} // namespace partscope
