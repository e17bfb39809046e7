#pragma once

#include <QFrame>

class QPlainTextEdit;

namespace partscope {

/// A non-modal bar that shows warnings and errors until they are dismissed. Hidden while empty.
class NoticeBar : public QFrame {
    Q_OBJECT

public:
    NoticeBar();

    void addWarning(const QString& message);
    /// Shows the first 100 messages and the count of the remainder.
    void addWarnings(const std::vector<std::string>& messages);
    void addError(const QString& message);
    /// Replaces the contents with an error message and a button per action; each button also dismisses the bar.
    void showPrompt(const QString& message, const QList<std::pair<QString, std::function<void()>>>& actions);
    /// An informational message that is cleared after 4 seconds.
    void showTransientMessage(const QString& message);
    /// An error handler for a TaskQueue.
    auto createErrorHandler() {
        return [this](const QString& message) { addError(message); };
    }
    void clear();
    QString text() const;

private:
    void setErrorStyle(bool isError);

    QPlainTextEdit* messages_;
    std::vector<QWidget*> actionButtons_;
    QString transientMessage_;
};

} // namespace partscope
