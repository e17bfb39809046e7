#pragma once

// Application settings, persisted with QSettings.

#include <QStringList>

#include <filesystem>
#include <optional>

namespace partscope {

/// Most recent first.
QStringList loadRecentPaths();
void addRecentPath(const QString& path);
void clearRecentPaths();

/// Whether labels may be saved in `directory`: it is empty, lies inside the dataset's `root`, or the user has confirmed
/// it. A dataset's settings are untrusted input.
bool isTrustedLabelDirectory(const std::filesystem::path& directory, const std::filesystem::path& root);
void trustLabelDirectory(const std::filesystem::path& directory);
/// Resolves symbolic links in the part of `path` that exists.
std::filesystem::path toCanonicalPath(const std::filesystem::path& path);

/// Nullopt follows the system theme.
std::optional<bool> loadDarkThemeSetting();
void saveDarkThemeSetting(std::optional<bool> isDark);

/// The saved window geometry or splitter state under `key`; empty if there is none.
QByteArray loadLayout(const QString& key);
void saveLayout(const QString& key, const QByteArray& state);
void clearLayouts();

} // namespace partscope
