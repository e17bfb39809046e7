#pragma once

#include <QWidget>

class QLineEdit;
class QListWidget;
class QPushButton;

namespace partscope {

struct Theme;

/// Lists the classes with their shortcuts, colours and box counts, and provides the editing commands.
class ClassPanel : public QWidget {
    Q_OBJECT

public:
    struct Row {
        QString name;
        QColor colour;
        int boxCount = 0;
    };

    ClassPanel();

    void setClasses(const std::vector<Row>& rows, int currentRow);

Q_SIGNALS:
    void classSelected(int row);
    void addRequested(const QString& name);
    /// If `name` already exists, the two classes are merged.
    void renameRequested(int row, const QString& name);
    void recolourRequested(int row, const QColor& colour);
    void deleteRequested(int row);

private:
    void paintItem(QPainter& painter, const Theme& theme, QRect rect, int row, bool isSelected) const;
    void promptForNewName(int row, bool isMerge);

    std::vector<Row> rows_;
    QListWidget* list_;
    QLineEdit* newNameEdit_;
    QPushButton* editButton_;
    QWidget* emptyLabel_;
};

/// Prompts for a class name, suggesting `names`. Calls `onAccepted` only with a non-blank name.
void promptForClass(QWidget* parent, const QString& title, const QString& prompt, const QStringList& names,
                    const QString& initialName, const std::function<void(const QString&)>& onAccepted);

} // namespace partscope
