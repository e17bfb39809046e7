#pragma once

#include <QStringList>

#include <filesystem>

class QProcess;

namespace partscope {

struct ProcessResult {
    int exitCode = -1;
    QString standardOutput;
    QString standardError;
};

/// Starts the partscope executable with working directory `directory` and no display.
void startPartscope(QProcess& process, const std::filesystem::path& directory, const QString& arguments);
/// Waits for `process` to exit. exitCode is -1 if a signal terminated it.
ProcessResult waitForResult(QProcess& process);

/// startPartscope() followed by waitForResult(). `arguments` is split by QProcess::splitCommand().
ProcessResult runPartscope(const std::filesystem::path& directory, const QString& arguments,
                           const QByteArray& input = {});

} // namespace partscope
