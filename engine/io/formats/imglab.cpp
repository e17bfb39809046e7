#include "engine/io/formats/codecs.h"
#include "engine/io/formats/xml.h"

#include <QRegularExpression>

namespace partscope {
namespace {

LabelFile readImglab(const QByteArray& bytes) {
    const auto document = parseXml(bytes);
    LabelFile file;
    for (const pugi::xml_node image : findChildren(findChild(document.document_element(), "images"), "image")) {
        const auto readDimension = [&](const char* name) { return parseNumber(getAttribute(image, name)).value_or(0); };
        LabelEntry& entry = file.entries.emplace_back(getAttribute(image, "file"),
                                                      toImageSize(readDimension("width"), readDimension("height")));
        for (const pugi::xml_node box : findChildren(image, "box")) {
            const auto readCoordinate = [&](const char* name) {
                return requireNumber(getAttribute(box, name), "a box of " + entry.image + ": " + name);
            };
            const std::string label = getChildText(box, "label");
            const Box extent{0, 0, readCoordinate("width"), readCoordinate("height")};
            entry.objects.push_back(
                {label.empty() ? "object" : label,
                 roundBox(extent.translated(readCoordinate("left"), readCoordinate("top"))),
                 parseFlag(getAttribute(box, "ignore")) || parseFlag(getAttribute(box, "difficult"))});
        }
    }
    return file;
}

QByteArray writeImglab(const LabelFile& labels, const QByteArray& /*originalBytes*/) {
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("dataset");
    setChildText(root, "name", "imglab dataset");
    pugi::xml_node images = root.append_child("images");
    for (const LabelEntry& entry : labels.entries) {
        pugi::xml_node image = images.append_child("image");
        setAttributes(image, {{"file", entry.image},
                              {"width", std::to_string(entry.size.width)},
                              {"height", std::to_string(entry.size.height)}});
        for (const Annotation& object : entry.objects) {
            const auto formatExtent = [](double start, double end) {
                return std::to_string(std::llround(end) - std::llround(start));
            };
            const Box& box = object.box;
            const pugi::xml_node node = image.append_child("box");
            setAttributes(node, {{"top", formatExtent(0, box.y0)},
                                 {"left", formatExtent(0, box.x0)},
                                 {"width", formatExtent(box.x0, box.x1)},
                                 {"height", formatExtent(box.y0, box.y1)}});
            if (object.isIgnored()) {
                setAttributes(node, {{"ignore", "1"}});
            }
            setChildText(node, "label", object.label);
        }
    }
    // dlib's parser does not unescape attribute values.
    static const QRegularExpression escapedAmpersand(R"(&amp;(?=[^<>"]*" width=)(?!\w+;))");
    return "<?xml version='1.0' encoding='UTF-8'?>\n" +
           QString(serialiseXml(document)).replace(escapedAmpersand, "&").toUtf8();
}

bool isImglabFile(const QString& prefix, const QByteArray& /*bytes*/) {
    return findRootElement(prefix) == "dataset";
}

} // namespace

const FormatTraits kImglabFormat{.key = "imglab",
                                 .name = "dlib imglab",
                                 .extension = ".xml",
                                 .supportsDifficult = true,
                                 .supportsEmptyImages = true,
                                 .hasIntegerCoordinates = true,
                                 .matchesContent = isImglabFile,
                                 .read = readImglab,
                                 .write = writeImglab};

} // namespace partscope
