#include "engine/io/files.h"

#include "engine/io/limits.h"

#include <QFile>
#include <QSaveFile>
#include <QThread>

#include <fcntl.h>

namespace partscope {
namespace fs = std::filesystem;
namespace {

// Without an application object, Qt treats the first thread that uses it as the main thread. If that is a worker thread
// that exits early, the image plug-ins corrupt the heap at exit.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it throws only if allocation fails before main().
[[maybe_unused]] const QThread* const kMainThread = QThread::currentThread();

[[noreturn]] void throwWriteError(const fs::path& path, const std::string& cause) {
    throw Error(path.string() + ": cannot be written: " + cause);
}

void openForWriting(QSaveFile& file, const fs::path& path) {
    std::error_code error;
    if (!isUtf8Path(path)) {
        throwWriteError(path, "the name is not valid UTF-8");
    }
    if (fs::is_directory(path, error)) {
        throwWriteError(path, "is a directory");
    }
    if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
        throwWriteError(path, "not a regular file");
    }
    if (fs::create_directories(fs::absolute(path).parent_path(), error); error) {
        throwWriteError(path, error.message());
    }
    if (!file.open(QIODevice::WriteOnly)) {
        throwWriteError(path, file.errorString().toStdString());
    }
}

} // namespace

void requireSizeWithin(const fs::path& path, int maxMegabytes) {
    if (std::error_code error; fs::file_size(path, error) > std::uintmax_t{1 << 20} * maxMegabytes && !error) {
        throw Error(path.string() + ": the file size exceeds the limit of " + std::to_string(maxMegabytes) + " MB");
    }
}

std::unique_ptr<QFile> openFile(const fs::path& path, int maxMegabytes) {
    requireSizeWithin(path, maxMegabytes);
    if (std::error_code error; !fs::is_regular_file(path, error)) {
        const std::string typeMessage =
            fs::is_directory(path, error) ? ": is a directory, expected a file" : ": not a regular file";
        throw Error(path.string() + (fs::exists(path, error) ? typeMessage : ": no such file"));
    }
    auto file = std::make_unique<QFile>();
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || !file->open(descriptor, QIODevice::ReadOnly, QFile::AutoCloseHandle)) {
        throw Error(path.string() + ": " + std::generic_category().message(errno));
    }
    return file;
}

QByteArray readFile(const fs::path& path, qint64 maxBytes) {
    const auto file = openFile(path);
    return maxBytes < 0 ? file->readAll() : file->read(maxBytes);
}

void writeFile(const fs::path& path, const QByteArray& bytes) {
    QSaveFile file(toQString(path));
    openForWriting(file, path);
    // Before Qt 6.8.2, commit() ignores a failure of its internal flush and would commit a truncated file.
    if (file.write(bytes) != bytes.size() || !file.flush() || !file.commit()) {
        throwWriteError(path, file.errorString().toStdString());
    }
}

void appendToFile(const fs::path& path, const QByteArray& bytes) {
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    QFile file(toQString(path));
    if (!file.open(QIODevice::Append | QIODevice::Unbuffered) || file.write(bytes) != bytes.size()) {
        throwWriteError(path, error ? error.message() : file.errorString().toStdString());
    }
}

void requireWritable(const fs::path& path) {
    QSaveFile file(toQString(path));
    openForWriting(file, path);
}

} // namespace partscope
