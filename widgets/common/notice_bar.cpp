#include "widgets/common/notice_bar.h"

#include "widgets/base/ui_text.h"
#include "widgets/common/controls.h"

#include <QPlainTextEdit>
#include <QStyle>
#include <QTimer>

#include <ranges>

namespace partscope {

NoticeBar::NoticeBar() : messages_(new QPlainTextEdit) {
    setProperty("role", "notice");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    messages_->setReadOnly(true);
    messages_->setAccessibleName(Ui::tr("Messages"));
    messages_->setFocusPolicy(Qt::ClickFocus);
    auto* dismissButton = createButton("dismiss", Ui::tr("Dismiss"), {}, "flat");
    connect(dismissButton, &QPushButton::clicked, this, &NoticeBar::clear);
    setLayout(createRow({messages_, dismissButton}, {.margins = {8, 2, 4, 2}}));
    hide();
}

void NoticeBar::addWarning(const QString& message) {
    if (text().endsWith(message)) {
        return;
    }
    messages_->appendPlainText(message);
    const int lineCount =
        messages_->blockCount() + (fontMetrics().horizontalAdvance(message) > window()->width() - 160 ? 1 : 0);
    messages_->setFixedHeight(std::min(lineCount, 3) * fontMetrics().lineSpacing() + 12);
    show();
}

void NoticeBar::addWarnings(const std::vector<std::string>& messages) {
    constexpr std::size_t kMaxWarnings = 100;
    for (const std::string& message : messages | std::views::take(kMaxWarnings)) {
        addWarning(QString::fromStdString(message));
    }
    if (messages.size() > kMaxWarnings) {
        addWarning(Ui::tr("… and %1 more. “partscope check” lists them all.").arg(messages.size() - kMaxWarnings));
    }
}

void NoticeBar::addError(const QString& message) {
    setErrorStyle(true);
    addWarning(message);
}

void NoticeBar::showPrompt(const QString& message, const QList<std::pair<QString, std::function<void()>>>& actions) {
    clear();
    addError(message);
    for (const auto& [label, action] : actions) {
        QPushButton* button = createButton(label, label);
        static_cast<QHBoxLayout*>(layout())->insertWidget(layout()->count() - 1, actionButtons_.emplace_back(button));
        // Otherwise the layout shows the button one event loop iteration after the message.
        button->show();
        connect(button, &QPushButton::clicked, this, [this, action] {
            clear();
            action();
        });
    }
}

void NoticeBar::showTransientMessage(const QString& message) {
    if (text() == std::exchange(transientMessage_, message)) {
        clear();
    }
    addWarning(message);
    QTimer::singleShot(std::chrono::seconds(4), this, [this, message] {
        if (text() == message) {
            clear();
        }
    });
}

void NoticeBar::clear() {
    for (QWidget* button : std::exchange(actionButtons_, {})) {
        button->hide();
        button->deleteLater();
    }
    messages_->clear();
    setErrorStyle(false);
    hide();
}

QString NoticeBar::text() const {
    return messages_->toPlainText();
}

void NoticeBar::setErrorStyle(bool isError) {
    setProperty("failure", isError);
    style()->polish(this);
}

} // namespace partscope
