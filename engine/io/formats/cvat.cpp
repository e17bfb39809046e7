#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/formats/xml.h"

#include <QRegularExpression>

#include <format>
#include <map>
#include <ranges>

namespace partscope {
namespace {

Annotation readCvatShape(pugi::xml_node shape, const std::string& type, const std::string& label) {
    const auto readCoordinate = [&](const char* name) {
        return requireNumber(getAttribute(shape, name), type + ": " + name);
    };
    const double rotation = parseNumber(getAttribute(shape, "rotation")).value_or(0);
    if (type == "box") {
        const Box box = Box::fromCorners(readCoordinate("xtl"), readCoordinate("ytl"), readCoordinate("xbr"),
                                         readCoordinate("ybr"));
        return {label, computeRotatedBounds(box, rotation)};
    }
    if (type == "ellipse") {
        const Box box = Box::fromCentre(readCoordinate("cx"), readCoordinate("cy"), 2 * readCoordinate("rx"),
                                        2 * readCoordinate("ry"));
        return createPolygonShape(label, approximateEllipse(box, rotation));
    }
    if (type == "mask") {
        const Box extent{0, 0, readCoordinate("width"), readCoordinate("height")};
        return createPolygonShape(
            label, rotateCorners(extent.translated(readCoordinate("left"), readCoordinate("top")), 0, 0, 0));
    }
    // A cuboid has an attribute for each coordinate of its corners, and a skeleton a child for each point.
    std::vector<double> points;
    for (const char* corner : {"tl1", "bl1", "tr1", "br1", "tl2", "bl2", "tr2", "br2"}) {
        if (type == "cuboid") {
            points.insert(points.end(), {readCoordinate((std::string("x") + corner).c_str()),
                                         readCoordinate((std::string("y") + corner).c_str())});
        }
    }
    std::string text = getAttribute(shape, "points");
    for (const pugi::xml_node child : findChildren(shape, "points")) {
        text += parseFlag(getAttribute(child, "outside")) ? "" : ";" + getAttribute(child, "points");
    }
    static const QRegularExpression separators("[,;]");
    for (const QString& field : QString::fromStdString(text).split(separators, Qt::SkipEmptyParts)) {
        points.push_back(requireNumber(field.toStdString(), "a point coordinate"));
    }
    const Box bounds = points.empty() ? Box() : computeBoundingBox(points);
    return type == "polygon" ? createPolygonShape(label, points) : Annotation{label, bounds};
}

void addShape(LabelEntry& entry, pugi::xml_node shape, const std::string& label) {
    const std::string type = toLowerCase(shape.name());
    if (shape.type() == pugi::node_element && type != "tag" && !parseFlag(getAttribute(shape, "outside"))) {
        Annotations& shapes = type == "box" || type == "cuboid" ? entry.objects : entry.nonBoxShapes;
        shapes.push_back(readCvatShape(shape, type, parseClassName(label)));
        shapes.back().isDifficult =
            parseFlag(shape.find_child_by_attribute("attribute", "name", "difficult").text().get());
    }
}

LabelFile readCvat(const QByteArray& bytes) {
    const pugi::xml_document document = parseXml(bytes);
    const pugi::xml_node root = document.document_element();
    LabelFile file;
    for (const pugi::xpath_node& name : root.select_nodes("meta/*/labels/label/name")) {
        file.classes.push_back(parseClassName(name.node().text().get()));
    }
    for (const pugi::xml_node image : findChildren(root, "image")) {
        const std::string subset = getAttribute(image, "subset");
        const auto readDimension = [&](const char* name) { return parseNumber(getAttribute(image, name)).value_or(0); };
        LabelEntry& entry = file.entries.emplace_back((subset.empty() || subset == "default" ? "" : subset + "/") +
                                                          getAttribute(image, "name"),
                                                      toImageSize(readDimension("width"), readDimension("height")));
        entry.split = parseSplitName(subset);
        for (const pugi::xml_node shape : image) {
            addShape(entry, shape, getAttribute(shape, "label"));
        }
    }
    if (root.select_node("(image/* | track/*)/attribute[@name != 'difficult']").node() != pugi::xml_node()) {
        file.extraContent.insert("attributes");
    }
    std::map<int, LabelEntry> frames;
    for (const pugi::xml_node track : findChildren(root, "track")) {
        for (const pugi::xml_node shape : track) {
            addShape(frames[shape.attribute("frame").as_int()], shape, getAttribute(track, "label"));
        }
    }
    for (auto& [frameIndex, entry] : frames) {
        entry.image = std::format("frame_{:06}", frameIndex);
        file.entries.push_back(std::move(entry));
    }
    return file;
}

void writeCvatGeometry(pugi::xml_node node, const Annotation& object) {
    const auto format = [](double coordinate) { return formatShortest(roundCoordinate(coordinate)); };
    if (const auto [x0, y0, x1, y1] = object.box; object.polygon.empty()) {
        setAttributes(node, {{"xtl", format(x0)}, {"ytl", format(y0)}, {"xbr", format(x1)}, {"ybr", format(y1)}});
        return;
    }
    const auto formatPoint = [&](const auto& point) { return format(point[0]) + "," + format(point[1]); };
    setAttributes(node,
                  {{"points", joinStrings(mapToVector(object.polygon | std::views::chunk(2), formatPoint), ";")}});
}

QByteArray writeCvat(const LabelFile& labels, const QByteArray& /*originalBytes*/) {
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("annotations");
    setChildText(root, "version", "1.1");
    pugi::xml_node labelsNode = root.append_child("meta").append_child("task").append_child("labels");
    for (const std::string& name : labels.classes) {
        setChildText(labelsNode.append_child("label"), "name", name);
    }
    for (const auto& [id, entry] : std::views::enumerate(labels.entries)) {
        pugi::xml_node image = root.append_child("image");
        setAttributes(image, {{"id", std::to_string(id)},
                              {"name", entry.image},
                              {"width", std::to_string(entry.size.width)},
                              {"height", std::to_string(entry.size.height)}});
        for (const Annotation& object : entry.objects) {
            const pugi::xml_node node = image.append_child(object.polygon.empty() ? "box" : "polygon");
            setAttributes(node, {{"label", object.label}, {"occluded", "0"}, {"z_order", "0"}});
            writeCvatGeometry(node, object);
            if (object.isIgnored()) {
                setChildText(node, "attribute", "true");
                setAttributes(node.child("attribute"), {{"name", "difficult"}});
            }
        }
    }
    return "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n" + serialiseXml(document);
}

bool isCvatFile(const QString& prefix, const QByteArray& /*bytes*/) {
    return findRootElement(prefix) == "annotations";
}

} // namespace

const FormatTraits kCvatFormat{.key = "cvat",
                               .name = "CVAT",
                               .extension = ".xml",
                               .supportsDifficult = true,
                               .supportsEmptyImages = true,
                               .supportsPolygons = true,
                               .matchesContent = isCvatFile,
                               .read = readCvat,
                               .write = writeCvat};

} // namespace partscope
