#pragma once

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <string>
#include <vector>

namespace partscope {

/// Throws Error with the line number and the cause.
QJsonDocument parseJson(const QByteArray& utf8);

/// Format detection without parsing. `prefix` is the start of the file.
bool isJsonArray(const QString& prefix);
bool hasJsonKey(const char* key, const QByteArray& bytes);

/// Accepts a number or a numeric string. Otherwise throws Error naming `fieldName`.
double parseJsonNumber(const QJsonValue& value, std::string_view fieldName);
/// Flattens nested arrays.
std::vector<double> parseJsonNumbers(const QJsonValue& value, std::string_view fieldName);
/// Returns a string unchanged, and formats a number.
std::string toStdString(const QJsonValue& value);
bool parseJsonFlag(const QJsonValue& value);

inline QString toJsonString(const std::string& text) {
    return QString::fromStdString(text);
}

} // namespace partscope
