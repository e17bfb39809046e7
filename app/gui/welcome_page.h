#pragma once

#include "app/lessons/lesson.h"

#include <QWidget>

class QBoxLayout;

namespace partscope {

class WelcomePage : public QWidget {
    Q_OBJECT

public:
    WelcomePage();

    void setRecentPaths(const QStringList& paths);

Q_SIGNALS:
    void mothsDemoRequested();
    void hardwareDemoRequested();
    void lessonSelected(const partscope::Lesson& lesson);
    void openDirectoryRequested();
    void openModelRequested();
    void recentPathSelected(const QString& path);

private:
    QWidget* createLessonsCard();

    QBoxLayout* recentLayout_;
};

} // namespace partscope
