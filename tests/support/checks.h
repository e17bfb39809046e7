#pragma once

#include "engine/core/result.h"

#include <QTemporaryDir>
#include <QTest>

#include <filesystem>

#define VERIFY_NEAR(actual, expected, tolerance)                                                                       \
    do {                                                                                                               \
        const double actualValue = (actual);                                                                           \
        const double expectedValue = (expected);                                                                       \
        QVERIFY2(std::abs(actualValue - expectedValue) <= (tolerance),                                                 \
                 qPrintable(QString("%1 is %2, expected %3")                                                           \
                                .arg(#actual)                                                                          \
                                .arg(actualValue, 0, 'g', 9)                                                           \
                                .arg(expectedValue, 0, 'g', 9)));                                                      \
    } while (false)

#define VERIFY_CONTAINS(text, substring)                                                                               \
    do {                                                                                                               \
        const QString fullText = partscope::toTestString(text);                                                        \
        QVERIFY2(fullText.contains(partscope::toTestString(substring)), qPrintable("actual text: " + fullText));       \
    } while (false)

/// Verifies that `statement` throws an Error whose message contains `substring`.
#define VERIFY_FAILS(statement, substring)                                                                             \
    VERIFY_CONTAINS(partscope::tryInvoke([&] { statement; }).error_or(""), substring)

template <>
inline char* QTest::toString(const std::string& text) {
    return qstrdup(text.c_str());
}

namespace partscope {

inline QString toTestString(const QString& text) {
    return text;
}
inline QString toTestString(const std::string& text) {
    return QString::fromStdString(text);
}
inline QString toTestString(const char* text) {
    return text;
}

/// A temporary directory, removed recursively by the destructor.
class TemporaryDirectory {
public:
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path() / name; }
    std::filesystem::path path() const { return directory_.path().toStdString(); }

private:
    QTemporaryDir directory_;
};

} // namespace partscope
