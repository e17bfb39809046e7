#include "engine/io/formats/codecs.h"
#include "engine/io/formats/json.h"

#include <QRegularExpression>

namespace partscope {
namespace {

LabelFile readCreateMl(const QByteArray& bytes) {
    LabelFile file;
    for (const auto& value : parseJson(bytes).array()) {
        const QJsonObject image = value.toObject();
        LabelEntry& entry =
            file.entries.emplace_back(toStdString(image[image.contains("image") ? "image" : "imagefilename"]));
        for (const auto& object : image[image.contains("annotations") ? "annotations" : "annotation"].toArray()) {
            const QJsonObject annotation = object.toObject();
            const auto readCoordinate = [&](const char* name) {
                return parseJsonNumber(annotation["coordinates"][name], "a box of " + entry.image + ": " + name);
            };
            entry.objects.push_back({parseClassName(toStdString(annotation["label"])),
                                     roundBox(Box::fromCentre(readCoordinate("x"), readCoordinate("y"),
                                                              readCoordinate("width"), readCoordinate("height")))});
        }
    }
    return file;
}

QByteArray writeCreateMl(const LabelFile& labels, const QByteArray& /*originalBytes*/) {
    QJsonArray images;
    for (const LabelEntry& entry : labels.entries) {
        QJsonArray annotations;
        for (const Annotation& object : entry.objects) {
            const Box box = roundBox(object.box);
            annotations.append(QJsonObject{{"label", toJsonString(object.label)},
                                           {"coordinates", QJsonObject{{"x", box.centreX()},
                                                                       {"y", box.centreY()},
                                                                       {"width", roundCoordinate(box.width())},
                                                                       {"height", roundCoordinate(box.height())}}}});
        }
        images.append(QJsonObject{{"image", toJsonString(entry.image)}, {"annotations", annotations}});
    }
    return QJsonDocument(images).toJson();
}

bool isCreateMlFile(const QString& prefix, const QByteArray& bytes) {
    return isJsonArray(prefix) && (hasJsonKey("annotations", bytes) || hasJsonKey("annotation", bytes)) &&
           (hasJsonKey("coordinates", bytes) || prefix.contains(QRegularExpression(R"("annotations?":\s*\[\s*\])"))) &&
           !kLabelStudioFormat.matchesContent(prefix, bytes);
}

} // namespace

const FormatTraits kCreateMlFormat{.key = "createml",
                                   .name = "CreateML",
                                   .extension = ".json",
                                   .supportsEmptyImages = true,
                                   .matchesContent = isCreateMlFile,
                                   .read = readCreateMl,
                                   .write = writeCreateMl};

} // namespace partscope
