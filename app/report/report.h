#pragma once

// A self-contained HTML evaluation report, for `partscope report` and the window's Export menu.

#include "engine/crf/snapshot.h"
#include "engine/data/classification_dataset.h"
#include "engine/eval/error_analysis.h"
#include "engine/hierarchy/snapshot.h"
#include "widgets/views/view_registry.h"

#include <QImage>

namespace partscope {

/// The contents of a report, for either model type.
struct Report {
    struct Figure {
        QString caption;
        QImage image;
    };

    QString summary;
    QList<std::pair<QString, QString>> properties;
    /// The first row is the header.
    QList<QStringList> classTable;
    /// Renders widgets, so it must be called on the GUI thread.
    std::function<QList<Figure>()> renderFigures;
    QString errorsDescription;
    QList<Figure> errorExamples;
    std::vector<std::string> options;
};

inline constexpr int kMaxErrorExamples = 24;

/// Both overloads read image files and may run on any thread. `results` are the predictions for dataset.heldOut.
Report createReport(const std::shared_ptr<const ClassifierSnapshot>& snapshot, const ClassificationResults& results,
                    const ClassData& dataset);
Report createReport(const std::shared_ptr<const DetectorSnapshot>& snapshot, const DetectorEvaluation& evaluation,
                    const std::filesystem::path& dataPath);

/// Must be called on the GUI thread.
QByteArray renderHtml(const Report& report, const QString& title);
QList<Report::Figure> renderViewFigures(const ViewDefinitions& definitions, ViewModel& viewModel);

} // namespace partscope
