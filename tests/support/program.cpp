#include "tests/support/program.h"

#include "engine/io/files.h"

#include <QProcess>

namespace partscope {

void startPartscope(QProcess& process, const std::filesystem::path& directory, const QString& arguments) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
        environment.remove(name);
    }
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(toQString(directory));
    process.start(PARTSCOPE_PROGRAM, QProcess::splitCommand(arguments));
}

ProcessResult waitForResult(QProcess& process) {
    process.closeWriteChannel();
    process.waitForFinished(-1);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardOutput(),
            process.readAllStandardError()};
}

ProcessResult runPartscope(const std::filesystem::path& directory, const QString& arguments, const QByteArray& input) {
    QProcess process;
    startPartscope(process, directory, arguments);
    process.write(input);
    return waitForResult(process);
}

} // namespace partscope
