#include "app/gui/launch.h"

#include "app/gui/main_window.h"
#include "engine/core/error.h"
#include "widgets/common/theme.h"

#include <QApplication>
#include <QStandardPaths>
#include <QTranslator>

namespace partscope {

std::unique_ptr<QApplication> createApplication() {
    // QApplication stores references to argc and argv.
    static int argumentCount = 1;
    static std::string programName = "partscope";
    static std::array<char*, 2> arguments{programName.data(), nullptr};
    QApplication::setOrganizationName("partscope");
    return std::make_unique<QApplication>(argumentCount, arguments.data());
}

std::unique_ptr<QApplication> createOffscreenApplication(bool isDarkTheme) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
    auto application = createApplication();
    (isDarkTheme ? Theme::createDark() : Theme::createLight()).applyToApplication();
    return application;
}

int runWindow(const std::filesystem::path& path, int threadCount) {
#ifdef Q_OS_LINUX
    // Without a display, the QApplication constructor aborts.
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty)) {
        throw Error("no display is available for the window. The subcommands do not need one: see partscope --help");
    }
#endif
    const auto application = createApplication();
    QGuiApplication::setDesktopFileName("app.partscope.Partscope");
    QTranslator translator;
    for (const QString& directory : QStandardPaths::locateAll(
             QStandardPaths::GenericDataLocation, "partscope/translations", QStandardPaths::LocateDirectory)) {
        if (translator.load(QLocale(), "partscope", "_", directory)) {
            QApplication::installTranslator(&translator);
            break;
        }
    }
    MainWindow window(threadCount);
    window.showWithSavedGeometry();
    if (!path.empty()) {
        window.openPaths({path});
    }
    return QApplication::exec();
}

} // namespace partscope
