#include "widgets/views/detector/overlay.h"

#include "widgets/base/conversions.h"
#include "widgets/base/ui_text.h"
#include "widgets/common/boxes.h"
#include "widgets/views/waterfall.h"

#include <QPainterPath>

namespace partscope {
namespace {

void drawExternalDetections(FigurePainter& painter, const DetectorViewModel& viewModel) {
    const ErrorAnalysis& analysis = *viewModel.errorAnalysis();
    const auto image = std::ranges::find(analysis.images(), viewModel.selectedImage().path, &ScoredImage::path);
    for (const Detection& detection : image == analysis.images().end() ? std::vector<Detection>() : image->detections) {
        if (detection.score >= viewModel.threshold()) {
            const QString tag = toQString(analysis.classes()[detection.label]) + " " + formatNumber(detection.score, 2);
            drawBox(painter, toRect(detection.box), {getClassColour(detection.label), Qt::SolidLine, false, tag});
        }
    }
}

QString formatTag(const Detection& detection, const DetectorViewModel& viewModel) {
    return viewModel.selectedImage().getClassName(detection.label) + " " + formatPercent(detection.score);
}

BoxStyle getBoxStyle(const ObjectTrace& miss, const DetectorViewModel& viewModel, bool hasTag) {
    return {0xFF7A6B, Qt::DashLine, hasTag && &miss == viewModel.selectedMiss(), hasTag ? Ui::tr("missed") : ""};
}

BoxStyle getBoxStyle(const ExplainedDetection& candidate, const DetectorViewModel& viewModel, bool hasTag) {
    return {getClassColour(candidate.detection.label), viewModel.isReported(candidate) ? Qt::SolidLine : Qt::DotLine,
            hasTag && &candidate == viewModel.selectedDetection(),
            hasTag ? formatTag(candidate.detection, viewModel) : ""};
}

/// Dims everything outside the selected box, to distinguish it among many boxes.
void highlightSelection(FigurePainter& painter, const DetectorViewModel& viewModel) {
    const ObjectTrace* miss = viewModel.selectedMiss();
    const ExplainedDetection* selection = viewModel.selectedDetection();
    if (!miss && !selection) {
        return;
    }
    const QRectF box = toRect(miss ? miss->object.box : selection->detection.box);
    QPainterPath mask;
    mask.addRect(toRect(Box::fromSize(viewModel.selectedImage().analysis->imageSize)));
    mask.addRect(box);
    painter.fillPath(mask, QColor(16, 18, 24, 120));
    drawBox(painter, box, miss ? getBoxStyle(*miss, viewModel, true) : getBoxStyle(*selection, viewModel, true));
}

void drawModelDetections(FigurePainter& painter, DetectorViewModel& viewModel, OverlayStyle style) {
    const std::vector<ObjectTrace>& traces = viewModel.selectedImage().analysis->traces;
    for (int t = 0; t < sizeOf(traces) && style.groundTruthVisible; ++t) {
        if (viewModel.isMissed(traces[t])) {
            drawBox(painter, toRect(traces[t].object.box), getBoxStyle(traces[t], viewModel, style.tagsVisible));
            painter.addHotspot(toRect(traces[t].object.box),
                               {QString("miss %1").arg(t), describeMiss(traces[t], viewModel),
                                [&viewModel, t] { viewModel.selectMiss(t); }});
        }
    }
    const std::vector<ExplainedDetection>& detections = viewModel.selectedImage().analysis->detections;
    for (int d = sizeOf(detections) - 1; d >= 0; --d) {
        const Detection& detection = detections[d].detection;
        if (viewModel.isReported(detections[d]) ||
            (style.belowThresholdVisible && detection.label == viewModel.selectedClass())) {
            drawBox(painter, toRect(detection.box), getBoxStyle(detections[d], viewModel, style.tagsVisible));
            if (style.isClickable) {
                painter.addHotspot(toRect(detection.box),
                                   {"detection " + QString::number(d), formatTag(detection, viewModel),
                                    [&viewModel, d] { viewModel.selectDetection(d); }});
            }
        }
    }
    if (!style.tagsVisible) {
        highlightSelection(painter, viewModel);
    }
}

} // namespace

void drawOverlay(FigurePainter& painter, const QRectF& imageRect, DetectorViewModel& viewModel, OverlayStyle style) {
    const auto& selectedImage = viewModel.selectedImage();
    painter.save();
    painter.translate(imageRect.topLeft());
    painter.scale(imageRect.width() / selectedImage.analysis->imageSize.width,
                  imageRect.height() / selectedImage.analysis->imageSize.height);
    for (const Annotation& annotation : style.groundTruthVisible ? selectedImage.groundTruth : Annotations()) {
        const QString tag = selectedImage.analysis->scoreMaps.empty() ? toQString(annotation.label) : QString();
        drawBox(painter, toRect(annotation.box), {Qt::white, Qt::DashLine, false, tag});
    }
    viewModel.externalSource().isEmpty() ? drawModelDetections(painter, viewModel, style)
                                         : drawExternalDetections(painter, viewModel);
    painter.restore();
}

QString describeMatch(const ExplainedDetection& candidate, const DetectorViewModel& viewModel) {
    if (!viewModel.selectedImage().isLabelled) {
        return Ui::tr("This image has no ground truth.");
    }
    const Annotations& objects = viewModel.selectedImage().groundTruth;
    const auto getIou = [&](const Annotation& object) { return computeIou(object.box, candidate.detection.box); };
    const auto isMatch = [&](const Annotation& object) {
        return toQString(object.label) == viewModel.className() && getIou(object) >= 0.5;
    };
    const auto getRank = [&](const Annotation& object) { return std::pair(isMatch(object), getIou(object)); };
    const auto bestMatch = std::ranges::max_element(objects, {}, getRank);
    const bool isFalsePositive = viewModel.isReported(candidate) && std::ranges::none_of(objects, isMatch);
    return (isFalsePositive ? Ui::tr("False positive. ") : "") +
           (bestMatch == objects.end() || getIou(*bestMatch) < 0.1
                ? Ui::tr("No ground-truth box overlaps it.")
                : Ui::tr("Its IoU with a ground-truth %1 is %2.")
                      .arg(toQString(bestMatch->label), formatNumber(getIou(*bestMatch), 2)));
}

QString describeMiss(const ObjectTrace& trace, const DetectorViewModel& viewModel) {
    using enum ObjectTrace::Stage;
    switch (trace.stage) {
    case UnknownClass:
        return Ui::tr("The model was not trained on this class.");
    case Size:
        return trace.value == trace.requiredValue
                   ? Ui::tr("No filter has an aspect ratio close to that of this box.")
                   : Ui::tr("Its size is %1 px; the scan limit derived from the training boxes is %2 px.")
                         .arg(formatNumber(trace.value, 0), formatNumber(trace.requiredValue, 0));
    case Filter:
        return Ui::tr("Its filter score is %1, which is %2 below the scan threshold.")
            .arg(formatSigned(trace.value), formatNumber(trace.requiredValue - trace.value, 2));
    case Candidates:
        return trace.value < trace.requiredValue
                   ? Ui::tr("Its filter score is %1; only candidates scoring at least %2 reached the CRF.")
                         .arg(formatSigned(trace.value), formatSigned(trace.requiredValue))
                   : Ui::tr("Its filter score is %1, but an adjacent window scored higher and reached the CRF instead.")
                         .arg(formatSigned(trace.value));
    case Localisation:
        return Ui::tr("The closest detection of its class has an IoU of %1; a match requires %2.")
            .arg(formatNumber(trace.value, 2), formatNumber(trace.requiredValue, 2));
    case Suppression:
        return Ui::tr("Its detection scored %1, and was suppressed by an overlapping one scoring %2.")
            .arg(formatPercent(trace.value), formatPercent(trace.requiredValue));
    case MatchedOtherObject:
        return Ui::tr(
                   "A detection scoring %1 overlaps it, but was matched to another ground-truth box with a higher IoU.")
            .arg(formatPercent(trace.value));
    case OtherClass:
        return Ui::tr("It scored %1, and was suppressed by a detection of %2 scoring %3.")
            .arg(formatPercent(trace.value), viewModel.selectedImage().getClassName(trace.winningClassIndex),
                 formatPercent(trace.requiredValue));
    case Threshold:
        break;
    }
    return Ui::tr("It scored %1, below the threshold of %2.")
        .arg(formatPercent(trace.value), formatPercent(viewModel.threshold()));
}

} // namespace partscope
