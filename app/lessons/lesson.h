#pragma once

// A parsed lesson file. docs/teaching.md specifies the format.

#include "engine/core/option_table.h"

#include <QMap>
#include <QStringList>

#include <filesystem>

namespace partscope {

/// Maps each {placeholder} name of a lesson to its current value.
using TemplateVariables = QMap<QString, QString>;

struct Lesson {
    enum class ModelType { Classifier, Detector };
    enum class Selection { Unchanged, Word, Compound };

    struct Step {
        /// A ViewDefinition::id.
        QString view;
        Selection selection = Selection::Unchanged;
        QString text;
        QString formula;
        QString task;
    };

    QString title;
    ModelType modelType = ModelType::Classifier;
    /// "key=value" assignments, applied to the default preset.
    Assignments options;
    std::vector<Step> steps;
};

/// The names that changed between two versions of the lesson format, for one model type. Each map is from old to new.
struct LessonMigration {
    /// Old names are in lower case.
    QMap<QString, QString> views;
    QMap<QString, QString> placeholders;
    /// An empty new key removes the option.
    QMap<QString, QString> optionKeys;

    void applyTo(Lesson& lesson) const;
};

/// Migrates a file of an earlier format version. Throws Error with the file's name and the cause.
Lesson readLesson(const std::filesystem::path& file);
std::vector<Lesson> loadBuiltInLessons();

/// Throws Error if `lesson` references a view not in `viewIds` or a placeholder not in `variables`.
void validateLesson(const Lesson& lesson, const QStringList& viewIds, const TemplateVariables& variables);
QString expandTemplate(const QString& text, const TemplateVariables& variables);

} // namespace partscope
