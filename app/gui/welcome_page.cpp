#include "app/gui/welcome_page.h"

#include "engine/synthetic/hardware.h"
#include "engine/synthetic/moths.h"
#include "widgets/base/conversions.h"
#include "widgets/base/task_queue.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_widget.h"

#include <QDebug>
#include <QDir>
#include <QPainterPath>

namespace partscope {
namespace {

constexpr int kCardWidth = 350;

/// `generateImage` runs on a background thread, so that it does not delay startup.
QWidget* createCoverImage(const std::function<Image()>& generateImage) {
    const auto coverImage = std::make_shared<Image>();
    auto* cover = new FigureWidget([coverImage](FigurePainter& painter) {
        QPainterPath clipPath;
        clipPath.addRoundedRect(painter.bounds, 7, 7);
        painter.setClipPath(clipPath);
        painter.fillRect(painter.bounds, painter.theme.window);
        QRectF area({}, toSize(*coverImage).scaled(painter.bounds.size(), Qt::KeepAspectRatioByExpanding));
        area.moveCenter(painter.bounds.center());
        painter.drawScaledImage(area, toQImage(*coverImage));
    });
    cover->setFixedHeight(200);
    auto* queue = new TaskQueue([](const QString& message) { qWarning() << "cannot draw a cover image:" << message; });
    queue->setParent(cover);
    const auto generate = [generateImage](const Workers&) { return generateImage(); };
    queue->enqueue(generate, [coverImage, cover](Image image) {
        *coverImage = std::move(image);
        cover->update();
    });
    return cover;
}

QWidget* createColumnCard(std::initializer_list<LayoutItem> items) {
    QFrame* card = createCard(createColumn(items, {{16, 16, 16, 16}, 10}));
    card->setFixedWidth(kCardWidth);
    return card;
}

} // namespace

WelcomePage::WelcomePage() : recentLayout_(createColumn({}, {.spacing = 0})) {
    const auto createSignalButton = [this](const char* name, const QString& text, auto signal, const char* role = "") {
        QPushButton* button = createButton(name, text, {}, role);
        connect(button, &QPushButton::clicked, this, signal);
        return button;
    };
    QWidget* mothsCard = createColumnCard(
        {createCoverImage([] { return drawMoth(3, 2, 0).image; }),
         createLabel(Ui::tr("Demo: classify moths"), "heading"),
         createParagraph(Ui::tr("Five synthetic species have the same markings in different positions. Watch a "
                                "classifier learn the parts and their spatial relations.")),
         createStretch(),
         createSignalButton("moths", Ui::tr("Train on moths"), &WelcomePage::mothsDemoRequested, "primary")});
    QWidget* hardwareCard = createColumnCard(
        {createCoverImage([] { return drawHardware(4, 0).image; }),
         createLabel(Ui::tr("Demo: detect hardware"), "heading"),
         createParagraph(Ui::tr("Synthetic images of nuts, bolts, washers and gears. Watch a detector learn from its "
                                "false positives by hard negative mining.")),
         createStretch(),
         createSignalButton("hardware", Ui::tr("Train on hardware"), &WelcomePage::hardwareDemoRequested, "primary")});
    QWidget* openCard = createColumnCard(
        {createLabel(Ui::tr("Your images"), "heading"),
         createParagraph(Ui::tr("Open a directory of images to annotate, with a detector that trains as you label. "
                                "Labels from other tools load automatically. One subdirectory per class trains a "
                                "classifier.")),
         createSignalButton("welcome directory", Ui::tr("Open directory…"), &WelcomePage::openDirectoryRequested),
         createSignalButton("welcome model", Ui::tr("Open model…"), &WelcomePage::openModelRequested), createSpacing(8),
         createLabel(Ui::tr("Recent"), "strong"), recentLayout_, createStretch()});

    const auto subtitle = Ui::tr("Train locally in seconds, and trace every prediction to the parts that produced it.");
    const auto centre = [](QWidget* widget) { return LayoutItem(widget, 0, Qt::AlignHCenter); };
    QLayout* cards = createRow({createStretch(), mothsCard, hardwareCard, openCard, createStretch()}, {.spacing = 16});
    setLayout(createColumn({createStretch(2), centre(createLabel(Ui::tr("Watch a vision model learn"), "display")),
                            centre(createLabel(subtitle, "muted")), createSpacing(26), cards, createSpacing(10),
                            centre(createLessonsCard()), createStretch(3)}));
}

QWidget* WelcomePage::createLessonsCard() {
    auto* grid = new QGridLayout;
    grid->setContentsMargins(16, 12, 16, 12);
    grid->setVerticalSpacing(2);
    grid->addWidget(createLabel(Ui::tr("Lessons"), "heading"), 0, 0);
    grid->addWidget(createLabel(Ui::tr("Five minutes each, with live training."), "muted"), 1, 0);
    for (const auto& [index, lesson] : std::views::enumerate(loadBuiltInLessons())) {
        const QString number = QString::number(index + 1);
        QPushButton* button = createButton("lesson " + number, number + "  " + lesson.title, {}, "link");
        connect(button, &QPushButton::clicked, this, [this, lesson] { Q_EMIT lessonSelected(lesson); });
        grid->addWidget(button, index % 2, 1 + index / 2);
    }
    QFrame* card = createCard(grid);
    card->setFixedWidth(3 * kCardWidth + 32);
    return card;
}

void WelcomePage::setRecentPaths(const QStringList& paths) {
    while (QLayoutItem* item = recentLayout_->takeAt(0)) {
        item->widget()->hide();
        item->widget()->deleteLater();
        delete item;
    }
    for (const QString& path : paths) {
        QString text = fontMetrics().elidedText(QDir::toNativeSeparators(path), Qt::ElideLeft, kCardWidth - 60);
        QPushButton* button = createButton("recent", text.replace('&', "&&"), toPlainToolTip(path), "link");
        connect(button, &QPushButton::clicked, this, [this, path] { Q_EMIT recentPathSelected(path); });
        recentLayout_->addWidget(button);
    }
    if (paths.isEmpty()) {
        recentLayout_->addWidget(createLabel(Ui::tr("No recent files."), "muted"));
    }
}

} // namespace partscope
