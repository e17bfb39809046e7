#include "app/session/preferences.h"

#include "engine/io/files.h"

#include <QFileInfo>
#include <QSettings>

namespace partscope {

QStringList loadRecentPaths() {
    return QSettings().value("recent").toStringList();
}

void addRecentPath(const QString& path) {
    QStringList paths = loadRecentPaths();
    paths.prepend(QFileInfo(path).absoluteFilePath());
    paths.removeDuplicates();
    QSettings().setValue("recent", paths.mid(0, 5));
}

void clearRecentPaths() {
    QSettings().remove("recent");
}

std::filesystem::path toCanonicalPath(const std::filesystem::path& path) {
    std::error_code errorCode;
    const std::filesystem::path canonicalPath = weakly_canonical(path, errorCode);
    return errorCode ? path : canonicalPath;
}

bool isTrustedLabelDirectory(const std::filesystem::path& directory, const std::filesystem::path& root) {
    const std::filesystem::path relativePath = toCanonicalPath(directory).lexically_relative(toCanonicalPath(root));
    return directory.empty() || (!relativePath.empty() && *relativePath.begin() != "..") ||
           QSettings().value("label folders").toStringList().contains(toQString(toCanonicalPath(directory)));
}

void trustLabelDirectory(const std::filesystem::path& directory) {
    auto directories = QSettings().value("label folders").toStringList() << toQString(toCanonicalPath(directory));
    directories.removeDuplicates();
    QSettings().setValue("label folders", directories);
}

std::optional<bool> loadDarkThemeSetting() {
    const QVariant value = QSettings().value("dark");
    return value.isValid() ? std::optional(value.toBool()) : std::nullopt;
}

void saveDarkThemeSetting(std::optional<bool> isDark) {
    isDark ? QSettings().setValue("dark", *isDark) : QSettings().remove("dark");
}

QByteArray loadLayout(const QString& key) {
    return QSettings().value("layout/" + key).toByteArray();
}

void saveLayout(const QString& key, const QByteArray& state) {
    QSettings().setValue("layout/" + key, state);
}

void clearLayouts() {
    QSettings().remove("layout");
}

} // namespace partscope
