#include "engine/io/formats/json.h"

#include "engine/core/error.h"
#include "engine/io/text_file.h"

#include <QVariant>

namespace partscope {

QJsonDocument parseJson(const QByteArray& utf8) {
    QJsonParseError parseError;
    QJsonDocument document = QJsonDocument::fromJson(utf8, &parseError);
    if (parseError.error != QJsonParseError::NoError) {
        throw Error("line " + std::to_string(utf8.left(parseError.offset).count('\n') + 1) +
                    " is not valid JSON: " + parseError.errorString().toStdString());
    }
    return document;
}

bool isJsonArray(const QString& prefix) {
    return prefix.trimmed().startsWith('[');
}

bool hasJsonKey(const char* key, const QByteArray& bytes) {
    return bytes.contains('"' + QByteArray(key) + '"');
}

double parseJsonNumber(const QJsonValue& value, std::string_view fieldName) {
    return value.isDouble() && std::abs(value.toDouble()) < 1e15 ? value.toDouble()
                                                                 : requireNumber(toStdString(value), fieldName);
}

std::vector<double> parseJsonNumbers(const QJsonValue& value, std::string_view fieldName) {
    std::vector<double> numbers;
    for (const auto& element : value.toArray()) {
        if (element.isArray()) {
            numbers.append_range(parseJsonNumbers(element, fieldName));
        } else {
            numbers.push_back(parseJsonNumber(element, fieldName));
        }
    }
    return numbers;
}

std::string toStdString(const QJsonValue& value) {
    return value.toVariant().toString().toStdString();
}

bool parseJsonFlag(const QJsonValue& value) {
    return value.isString() ? parseFlag(toStdString(value)) : value.toBool() || value.toDouble() != 0;
}

} // namespace partscope
