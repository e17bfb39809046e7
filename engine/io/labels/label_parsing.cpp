#include "engine/io/labels/label_parsing.h"

#include "engine/core/result.h"
#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/data/image_files.h"
#include "engine/io/formats/coco.h"
#include "engine/io/formats/json.h"
#include "engine/io/formats/xml.h"
#include "engine/io/limits.h"
#include "engine/io/text_file.h"

#include <QRegularExpression>

namespace partscope {

namespace fs = std::filesystem;
namespace {

/// Returns the XML or JSON syntax error of a file of unknown format, or "". An error suggests a truncated label file.
std::string findSyntaxError(const std::string& extension, const QByteArray& bytes) {
    if (bytes.trimmed().isEmpty()) {
        return "the file is empty";
    }
    if (extension == ".xml") {
        return tryInvoke([&] { parseXml(bytes); }).error_or("");
    }
    return extension == ".json" ? tryInvoke([&] { parseJson(bytes); }).error_or("") : "";
}

void requireWithinLimits(const LabelFile& labels) {
    std::set<std::string_view> classes(std::from_range, labels.classes);
    for (const LabelEntry& entry : labels.entries) {
        requireAtMost(entry.objects.size() + entry.nonBoxShapes.size(), kMaxBoxesPerImage, "boxes per image");
        classes.insert_range(entry.objects | std::views::transform(&Annotation::label));
    }
    requireAtMost(classes.size(), kMaxLabelClasses, "classes");
}

/// Whether text of no known format has the keys of boxes, or an image name followed by coordinates.
bool resemblesLabels(const std::string& extension, const QByteArray& text) {
    static const QRegularExpression keyPattern(
        R"(["<,](b(nd|ounding)?_?box(es)?|box(es|2d)?|x_?min|points|polygon|rect(angle)?|annotations?|regions|objects?|region_shape_attributes)[">,])",
        QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression rowPattern(
        R"(\.(jpe?g|png|bmp|tiff?|webp)\b[^.]{0,60}?([\s,;"\[]+-?\d[\d.]*){4}|^.{0,200}\b(label|class|PredictionString|EncodedPixels)s?\b)",
        QRegularExpression::CaseInsensitiveOption);
    const QString prefix = QString::fromUtf8(text.left(1 << 16));
    const auto row = rowPattern.match(prefix);
    return prefix.contains(keyPattern) || (row.hasMatch() && (row.hasCaptured(1) || extension.ends_with("sv")));
}

/// Sets the diagnostics of a file that has no known format. Throws Error if it should have been a label file.
void classifyUnknownFile(ParsedFile& result, const std::string& extension, const QByteArray& text,
                         const ParseContext& context) {
    const std::string syntaxError = extension == ".txt" ? "" : findSyntaxError(extension, text);
    if ((context.isNamed || context.hasImageStem) && !syntaxError.empty() && !extension.ends_with("sv")) {
        // Treat the file as the image's label file, so that it is never overwritten.
        result.format = extension == ".xml" ? LabelFormat::Voc : LabelFormat::Labelme;
        throw Error(syntaxError);
    }
    if (context.isNamed) {
        throw Error(isCocoResults(text)
                        ? "COCO results are detections, not labels; pass them to `evaluate --detections`"
                        : "unknown label format");
    }
    std::string reason =
        extension == ".txt" && context.hasImageStem ? "text, such as a caption, without boxes" : "not labels";
    if (!syntaxError.empty()) {
        result.labels.warnings.push_back(reason = syntaxError + ", so no labels were read from it");
    } else if (isCocoResults(text)) {
        reason = "detections, not labels";
    } else if (resemblesLabels(extension, text)) {
        result.labels.warnings.push_back(reason = "it looks like labels, but is in no supported format");
    }
    result.labels.ignoredContent.push_back(reason);
}

/// Outside YOLO, a confidence of 1 marks a label, as in Open Images.
void countBoxesAndScores(ParsedFile& file) {
    for (LabelEntry& entry : file.labels.entries) {
        file.boxCount += sizeOf(entry.objects) + sizeOf(entry.nonBoxShapes);
        for (Annotation& object : entry.objects) {
            object.score = object.score == 1 && file.format != LabelFormat::Yolo ? std::nullopt : object.score;
            file.hasScores = file.hasScores || object.score;
        }
    }
}

void parseContent(ParsedFile& result, const QByteArray& bytes, const ParseContext& context) {
    const std::string extension = toLowerCase(result.path.extension().string());
    const auto decoded = tryInvoke([&] { return decodeText(bytes, context.encoding); });
    // The ASCII part of undecodable text suffices to tell whether it is a label file, for which that is an error.
    const QByteArray text = decoded ? *decoded : QByteArray(bytes).replace('\0', "");
    result.format = context.isNamed && extension.ends_with("sv") ? LabelFormat::Csv : detectFormat(extension, text);
    if (!result.format) {
        classifyUnknownFile(result, extension, text, context);
        return;
    }
    if (!decoded) {
        result.hasEncodingError = true;
        throw Error(decoded.error());
    }
    auto labels = tryInvoke([&] { return parseLabels(*result.format, text, context.yoloDialect); });
    const bool isStrayText = result.format == LabelFormat::Yolo && !context.isNamed && !context.hasImageStem;
    if (!labels && isStrayText) {
        const std::string reason = "it looks like labels, but is not valid YOLO: " + labels.error();
        labels.emplace().warnings = {reason};
        labels->ignoredContent = {reason};
    } else if (!labels) {
        throw Error(labels.error());
    }
    requireWithinLimits(*labels);
    result.labels = std::move(*labels);
    countBoxesAndScores(result);
    if (!context.encoding.empty() && text != bytes && bytes.isValidUtf8() && !bytes.contains('\0') &&
        !bytes.startsWith("\xEF\xBB\xBF")) {
        result.labels.warnings.push_back(
            "decoded as " + context.encoding +
            ", but it is also valid UTF-8; if it is UTF-8, save all label files in one encoding");
    }
    if (result.format == LabelFormat::Csv && result.hasScores && !context.isNamed) {
        result.labels = {.ignoredContent = {"detections, not labels"}};
    } else if (isStrayText && result.boxCount == 0 && !result.labels.entries.empty()) {
        result.labels = {.ignoredContent = {"it has no boxes, and no image has its name"}};
    }
    if (result.labels.entries.empty() && !result.labels.ignoredContent.empty()) {
        result.format.reset();
        if (context.isNamed) {
            throw Error("no boxes to read: " + result.labels.ignoredContent.front());
        }
    }
    result.entryHashes = result.labels.computeEntryHashes();
}

} // namespace

ParsedFile parseLabelFile(const fs::path& file, const ParseContext& context) {
    ParsedFile result{file, computeFileSignature(file)};
    try {
        requireSizeWithin(file, kMaxLabelFileMegabytes);
        parseFile(file, [&](const QByteArray& bytes) { parseContent(result, bytes, context); });
    } catch (const Error& error) {
        result.errorMessage = error.what();
    }
    return result;
}

} // namespace partscope
