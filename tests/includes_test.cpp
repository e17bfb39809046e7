#include "tests/support/checks.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace {

/// The layers that each layer depends on directly; it may also include their dependencies. Matches the diagram in
/// docs/architecture.md.
QStringList listDependencies(const QString& layer) {
    static const QMap<QString, QString> dependencies{
        {"engine/numeric", "engine/core"},
        {"engine/data", "engine/core"},
        {"engine/runner", "engine/core"},
        {"engine/features", "engine/numeric engine/data"},
        {"engine/eval", "engine/numeric engine/data"},
        {"engine/synthetic", "engine/data"},
        {"engine/hierarchy", "engine/features engine/eval"},
        {"engine/crf", "engine/features engine/eval"},
        {"engine/annotation", "engine/crf"},
        {"engine/io", "engine/hierarchy engine/annotation engine/synthetic"},
        {"widgets/base", "engine/core"},
        {"widgets", "widgets/base engine/hierarchy engine/annotation"},
        {"app/session", "widgets/base engine/io engine/runner"},
        {"app/common", "app/session widgets"},
        {"app/annotate", "app/common"},
        {"app/lessons", "app/session widgets"},
        {"app/report", "app/session widgets"},
        {"app/gui", "app/annotate app/lessons app/report"},
        {"app/cli", "app/gui"},
        {"app/main.cpp", "app/cli"}};
    return dependencies.value(layer).split(' ', Qt::SkipEmptyParts);
}

QString getLayer(const QString& path) {
    return path.startsWith("widgets") && !path.startsWith("widgets/base") ? "widgets" : path.section('/', 0, 1);
}

/// A cycle in the table would overflow the stack.
bool canInclude(const QString& layer, const QString& includedLayer) {
    return layer == includedLayer || std::ranges::any_of(listDependencies(layer), [&](const QString& dependency) {
               return canInclude(dependency, includedLayer);
           });
}

/// Returns the rule that `file` violates by including `header`, or an empty string.
QString findViolation(const QString& file, const QString& header) {
    const QString directory = getLayer(file);
    if (header.contains(QRegularExpression("^(engine|widgets|app)/")) && !canInclude(directory, getLayer(header))) {
        return "dependency violates the layer order";
    }
    if ((directory == "app/session" || directory == "widgets/base") &&
        QFile::exists(PARTSCOPE_QT_WIDGETS_HEADERS "/" + header)) {
        return "sessions must not use widgets";
    }
    if (header.contains(QRegularExpression("handcrafted/(cell_features|patch_extractor)")) &&
        !file.contains("handcrafted")) {
        return "only a descriptor's own files may list its channels";
    }
    if (directory == "widgets" && header.endsWith("trainer.h")) {
        return "widgets must not include trainer headers";
    }
    if (header.startsWith('Q') && file.startsWith("engine") && directory != "engine/io") {
        return "in engine, only engine/io may include Qt";
    }
    if (header == "qcustomplot.h" && !file.startsWith("widgets/plots")) {
        return "only widgets/plots may include QCustomPlot";
    }
    return file.endsWith(".h") && (header.startsWith("Eigen") || header == "qcustomplot.h")
               ? "headers must not include Eigen or QCustomPlot"
               : "";
}

} // namespace

class IncludesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void rulesRejectForbiddenIncludes() {
        QVERIFY(!findViolation("engine/hierarchy/model.h", "engine/crf/model.h").isEmpty());
        QVERIFY(!findViolation("widgets/common/view.cpp", "app/gui/training_page.h").isEmpty());
        QVERIFY(!findViolation("engine/core/text.cpp", "QString").isEmpty());
        QVERIFY(!findViolation("app/annotate/annotate_page.h", "app/gui/main_window.h").isEmpty());
        QVERIFY(!findViolation("app/session/training_session.h", "widgets/common/run_bar.h").isEmpty());
        QVERIFY(!findViolation("app/session/training_session.h", "QLabel").isEmpty());
        QVERIFY(!findViolation("engine/crf/model.h", "engine/features/handcrafted/cell_features.h").isEmpty());
    }

    void sourcesRespectLayering() {
        const QDir root(PARTSCOPE_SOURCES);
        const QRegularExpression includePattern("#include [\"<]([^\">]+)");
        int includeCount = 0;
        for (const char* topDirectory : {"engine", "widgets", "app"}) {
            for (QDirIterator files(root.filePath(topDirectory), {"*.h", "*.cpp"}, QDir::Files,
                                    QDirIterator::Subdirectories);
                 files.hasNext();) {
                QFile file(files.next());
                QVERIFY(file.open(QIODevice::ReadOnly));
                for (const auto& match : includePattern.globalMatch(QString::fromUtf8(file.readAll()))) {
                    const QString violation = findViolation(root.relativeFilePath(file.fileName()), match.captured(1));
                    QVERIFY2(violation.isEmpty(),
                             qPrintable(file.fileName() + " includes " + match.captured(1) + ": " + violation));
                    ++includeCount;
                }
            }
        }
        QVERIFY(includeCount > 300);
    }
};

QTEST_GUILESS_MAIN(IncludesTest)
#include "includes_test.moc"
