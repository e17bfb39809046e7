#include "engine/core/sequences.h"
#include "engine/io/formats/codecs.h"
#include "engine/io/formats/xml.h"

#include <format>
#include <functional>

namespace partscope {
namespace {

constexpr const char* kDevkitDatabaseTag = "Partscope, counting pixels from 1 as the VOC devkit does";

/// The children are x1, y1, x2, y2, ..., or a <pt> with <x> and <y> for each vertex.
std::vector<double> readVocPolygon(pugi::xml_node object) {
    std::vector<double> coordinates;
    for (const pugi::xpath_node& node : findChild(object, "polygon").select_nodes(".//*[not(*)]")) {
        if (std::string_view("xXyY").contains(*node.node().name())) {
            coordinates.push_back(requireNumber(node.node().text().get(), "a polygon coordinate"));
        }
    }
    return coordinates;
}

/// Some datasets wrap the <object> elements in <objects>.
pugi::xml_node findObjectParent(pugi::xml_node root) {
    const pugi::xml_node wrapper = findChild(root, "objects");
    return wrapper.empty() || !findChild(root, "object").empty() ? root : wrapper;
}

bool isVocPolygon(pugi::xml_node object) {
    return findChild(object, "bndbox").empty() && !findChild(object, "polygon").empty();
}

Annotation readObject(pugi::xml_node object, int sourceIndex) {
    const auto readCoordinate = [&](const char* name) {
        return requireNumber(getChildText(findChild(object, "bndbox"), name),
                             std::format("object {}: {}", sourceIndex + 1, name));
    };
    return {.label = parseClassName(getChildText(object, "name")),
            .box = computeBoundingBox(
                {readCoordinate("xmin"), readCoordinate("ymin"), readCoordinate("xmax"), readCoordinate("ymax")}),
            .isDifficult = parseFlag(getChildText(object, "difficult")),
            .sourceIndex = sourceIndex};
}

std::optional<VocDialect> detectDialect(pugi::xml_node root, const Annotations& objects) {
    const std::string database = getChildText(findChild(root, "source"), "database");
    const auto hasNonDevkitCoordinate = [](const Annotation& object) {
        const Box& box = object.box;
        return std::min({box.x0, box.y0, box.x1, box.y1}) < 1 || box != box.rounded();
    };
    if (database != kDevkitDatabaseTag &&
        (!findChild(root, "path").empty() || std::ranges::any_of(objects, hasNonDevkitCoordinate))) {
        return VocDialect::PixelEdges;
    }
    return database.contains("VOC") ? std::optional(VocDialect::Devkit) : std::nullopt;
}

void writeHeader(pugi::xml_node root, const LabelEntry& entry, VocDialect dialect) {
    setChildText(root, "folder", std::filesystem::path(entry.image).parent_path().filename().string());
    setChildText(root, "filename", getBaseName(entry.image));
    // Readers, including detectDialect(), identify the labelImg dialect by the <path> element.
    if (dialect == VocDialect::PixelEdges) {
        setChildText(root, "path", entry.image);
    }
    setChildText(root.append_child("source"), "database",
                 dialect == VocDialect::Devkit ? kDevkitDatabaseTag : "Unknown");
    for (const char* name : {"width", "height", "depth"}) {
        setChildText(ensureChild(root, "size"), name, name[0] == 'd' ? "3" : "0");
    }
    setChildText(root, "segmented", "0");
}

/// Writes only the fields that differ from `originalObject`.
void writeObject(pugi::xml_node node, const Annotation& object, const std::optional<Annotation>& originalObject,
                 Size imageSize, VocDialect dialect) {
    const bool isDifficult = object.isIgnored();
    if (!originalObject || originalObject->label != object.label) {
        setChildText(node, "name", object.label);
    }
    if (!originalObject) {
        setChildText(node, "pose", "Unspecified");
        const auto [x0, y0, x1, y1] = object.box;
        const bool isTruncated = x0 <= 0 || y0 <= 0 || x1 >= imageSize.width || y1 >= imageSize.height;
        setChildText(node, "truncated", isTruncated ? "1" : "0");
    }
    if (!originalObject || originalObject->isDifficult != isDifficult) {
        setChildText(node, "difficult", isDifficult ? "1" : "0");
    }
    const double offset = dialect == VocDialect::Devkit ? 1 : 0;
    const Box box{object.box.x0 + offset, object.box.y0 + offset, object.box.x1, object.box.y1};
    if (!originalObject || !isSameBox(originalObject->box, box)) {
        for (const auto& [name, coordinate] :
             {std::pair("xmin", box.x0), {"ymin", box.y0}, {"xmax", box.x1}, {"ymax", box.y1}}) {
            setChildText(ensureChild(node, "bndbox"), name, std::to_string(std::llround(coordinate)));
        }
    }
}

LabelFile readVoc(const QByteArray& bytes) {
    const pugi::xml_document document = parseXml(bytes);
    const pugi::xml_node root = document.document_element();
    const auto readDimension = [&](const char* name) {
        return parseNumber(getChildText(findChild(root, "size"), name)).value_or(0);
    };
    LabelEntry entry{getChildText(root, "filename"), toImageSize(readDimension("width"), readDimension("height"))};
    for (const pugi::xml_node object : findChildren(findObjectParent(root), "object")) {
        if (isVocPolygon(object)) {
            entry.nonBoxShapes.push_back(
                createPolygonShape(parseClassName(getChildText(object, "name")), readVocPolygon(object)));
        } else {
            entry.objects.push_back(readObject(object, sizeOf(entry.objects)));
        }
    }
    LabelFile file{.entries = {entry}, .dialect = detectDialect(root, entry.objects)};
    if (bytes.contains("<part>") || bytes.contains("<attributes>") || bytes.contains("<actions>")) {
        file.extraContent.insert("attributes");
    }
    return file;
}

QByteArray writeVoc(const LabelFile& labels, const QByteArray& originalBytes) {
    const LabelEntry& entry = labels.entries.front();
    const VocDialect dialect = labels.dialect.value_or(VocDialect::Devkit);
    pugi::xml_document document = originalBytes.isEmpty() ? pugi::xml_document() : parseXml(originalBytes);
    pugi::xml_node root = ensureChild(document.root(), "annotation");
    if (originalBytes.isEmpty()) {
        writeHeader(root, entry, dialect);
    }
    if (!entry.size.isEmpty()) {
        setChildText(ensureChild(root, "size"), "width", std::to_string(entry.size.width));
        setChildText(ensureChild(root, "size"), "height", std::to_string(entry.size.height));
    }
    pugi::xml_node parent = findObjectParent(root);
    const std::vector<pugi::xml_node> originalNodes =
        filterToVector(findChildren(parent, "object"), std::not_fn(isVocPolygon));
    for (const Annotation& object : entry.objects) {
        if (object.sourceIndex >= 0 && object.sourceIndex < sizeOf(originalNodes)) {
            writeObject(parent.append_copy(originalNodes[object.sourceIndex]), object,
                        readObject(originalNodes[object.sourceIndex], object.sourceIndex), entry.size, dialect);
        } else {
            writeObject(parent.append_child("object"), object, std::nullopt, entry.size, dialect);
        }
    }
    for (const pugi::xml_node object : originalNodes) {
        parent.remove_child(object);
    }
    // An edit may change the result of detectDialect(); if so, add the element that identifies `dialect`.
    const Annotations writtenObjects = readVoc(serialiseXml(document)).entries.front().objects;
    if (detectDialect(root, writtenObjects).value_or(VocDialect::Devkit) != dialect) {
        dialect == VocDialect::PixelEdges ? setChildText(root, "path", entry.image)
                                          : setChildText(ensureChild(root, "source"), "database", kDevkitDatabaseTag);
    }
    return serialiseXml(document);
}

bool isVocFile(const QString& prefix, const QByteArray& /*bytes*/) {
    return findRootElement(prefix) == "annotation";
}

} // namespace

const FormatTraits kVocFormat{.key = "voc",
                              .name = "Pascal VOC",
                              .extension = ".xml",
                              .hasFilePerImage = true,
                              .isEditable = true,
                              .supportsDifficult = true,
                              .supportsEmptyImages = true,
                              .hasIntegerCoordinates = true,
                              .matchesContent = isVocFile,
                              .read = readVoc,
                              .write = writeVoc};

} // namespace partscope
