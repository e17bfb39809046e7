#include "app/lessons/lesson.h"

#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/formats/json.h"
#include "engine/io/text_file.h"
#include "widgets/base/ui_text.h"

#include <QDir>
#include <QRegularExpression>

#include <format>

namespace partscope {
namespace {

const QRegularExpression& getPlaceholderPattern() {
    static const QRegularExpression pattern(R"(\{([a-z][a-z -]*)\})");
    return pattern;
}

int parseChoice(const QJsonValue& value, const std::vector<std::string>& names, const std::string& fieldName) {
    const int index = findNameIndex(names, toStdString(value));
    if (index < 0) {
        throw Error(fieldName + " is \"" + toStdString(value) + "\", but must be one of: " + joinStrings(names, ", "));
    }
    return index;
}

/// Element i migrates from format version i + 1, which is the default. Append one for each release that renames
/// anything.
std::vector<LessonMigration> listMigrations(Lesson::ModelType modelType) {
    if (modelType == Lesson::ModelType::Classifier) {
        return {{{{"image", "regions"}, {"beliefs", "belief"}, {"what if", "what-if"}},
                 {{"answer", "prediction"},
                  {"spread", "standard deviation"},
                  {"least variance", "minimum variance"},
                  {"most variance", "maximum variance"}}}};
    }
    return {{{{"results", "pr"}, {"what if", "what-if"}},
             {{"hits", "true positives"},
              {"misses", "false negatives"},
              {"alarms", "false positives"},
              {"f", "f-score"},
              {"filter part", "filter term"},
              {"whole part", "global term"},
              {"crf part", "crf term"},
              {"odds before", "unary log odds"},
              {"odds after", "marginal log odds"}}}};
}

/// Replaces each {name} in `text` with `replace(name)`.
QString replacePlaceholders(QString text, const std::function<QString(const QString&)>& replace) {
    for (auto match = getPlaceholderPattern().match(text); match.hasMatch();) {
        const QString replacement = replace(match.captured(1));
        text.replace(match.capturedStart(), match.capturedLength(), replacement);
        match = getPlaceholderPattern().match(text, match.capturedStart() + replacement.size());
    }
    return text;
}

Lesson parseLesson(const QByteArray& bytes) {
    const QJsonObject root = parseJson(decodeText(bytes)).object();
    Lesson lesson{root["title"].toString(),
                  static_cast<Lesson::ModelType>(parseChoice(root["model"], {"classifier", "detector"}, "\"model\""))};
    for (const auto& option : root["options"].toArray()) {
        lesson.options.push_back(toStdString(option));
    }
    for (const auto& stepValue : root["steps"].toArray()) {
        const QJsonObject step = stepValue.toObject();
        const int selection =
            step.contains("select") ? 1 + parseChoice(step["select"], {"word", "compound"}, "\"select\"") : 0;
        lesson.steps.push_back({step["view"].toString().trimmed().toLower(), static_cast<Lesson::Selection>(selection),
                                step["text"].toString(), step["formula"].toString(), step["try"].toString()});
    }
    if (lesson.title.isEmpty() || lesson.steps.empty()) {
        throw Error(R"(a lesson requires a non-empty "title" and "steps")");
    }
    const std::vector<LessonMigration> migrations = listMigrations(lesson.modelType);
    const int version = root.contains("version") ? root["version"].toInt() : 1;
    if (version < 1 || version > sizeOf(migrations) + 1) {
        throw Error(std::format(R"("version" must be an integer from 1 to {})", migrations.size() + 1));
    }
    for (const LessonMigration& migration : migrations | std::views::drop(version - 1)) {
        migration.applyTo(lesson);
    }
    return lesson;
}

} // namespace

void LessonMigration::applyTo(Lesson& lesson) const {
    for (Lesson::Step& step : lesson.steps) {
        step.view = views.value(step.view, step.view);
        for (QString* text : {&step.text, &step.formula, &step.task}) {
            *text = replacePlaceholders(
                *text, [&](const QString& name) { return "{" + placeholders.value(name, name) + "}"; });
        }
    }
    for (const std::string& assignment : std::exchange(lesson.options, {})) {
        const std::string key = assignment.substr(0, assignment.find('='));
        if (const QString newKey = optionKeys.value(toQString(key).trimmed().toLower(), toQString(key));
            !newKey.isEmpty() || key.empty()) {
            lesson.options.push_back(newKey.toStdString() + assignment.substr(key.size()));
        }
    }
}

Lesson readLesson(const std::filesystem::path& file) {
    return parseFile(file, parseLesson);
}

std::vector<Lesson> loadBuiltInLessons() {
    std::vector<Lesson> lessons;
    for (const QFileInfo& entry : QDir(":/lessons").entryInfoList()) {
        QFile file(entry.filePath());
        file.open(QIODevice::ReadOnly);
        lessons.push_back(parseLesson(file.readAll()));
    }
    return lessons;
}

void validateLesson(const Lesson& lesson, const QStringList& viewIds, const TemplateVariables& variables) {
    for (const auto& [index, step] : std::views::enumerate(lesson.steps)) {
        const auto throwUnknownName = [&](const QString& description, const QStringList& validNames) {
            throw Error(std::format("{}, step {}: unknown {}. Valid names: {}", lesson.title.toStdString(), index + 1,
                                    description.toStdString(), validNames.join(", ").toStdString()));
        };
        if (!viewIds.contains(step.view)) {
            throwUnknownName("view \"" + step.view + "\"", viewIds);
        }
        const QString stepText = step.text + step.formula + step.task;
        for (const auto& match : getPlaceholderPattern().globalMatch(stepText)) {
            if (!variables.contains(match.captured(1))) {
                throwUnknownName("placeholder " + match.captured(), variables.keys());
            }
        }
    }
}

QString expandTemplate(const QString& text, const TemplateVariables& variables) {
    return replacePlaceholders(text,
                               [&](const QString& name) { return variables[name].isEmpty() ? "…" : variables[name]; });
}

} // namespace partscope
