#include "engine/core/sequences.h"
#include "engine/core/text.h"
#include "engine/io/formats/coco.h"
#include "engine/io/formats/coco_fields.h"
#include "engine/io/formats/codecs.h"

#include <QJsonDocument>

#include <set>

namespace partscope {
namespace {

/// Allocates ids that are unique in one array of a COCO document.
class IdAllocator {
public:
    explicit IdAllocator(const QJsonArray& items) {
        for (const QJsonValue item : items) {
            reserveId(item["id"].toInteger());
        }
    }

    /// Returns `preferredId` if it is unused and at least `minId`, and otherwise a new id.
    qint64 allocateId(qint64 preferredId, qint64 minId) {
        const qint64 id = preferredId >= minId && !usedIds_.contains(preferredId) ? preferredId : maxId_ + 1;
        reserveId(id);
        return id;
    }

private:
    void reserveId(qint64 id) {
        usedIds_.insert(id);
        // Ids of 2^62 or more are skipped, so that incrementing cannot overflow.
        maxId_ = id < qint64{1} << 62 ? std::max(maxId_, id) : maxId_;
    }

    std::set<qint64> usedIds_;
    qint64 maxId_ = 0;
};

QJsonArray toCocoMask(const std::vector<double>& polygon) {
    QJsonArray coordinates;
    std::ranges::transform(polygon, std::back_inserter(coordinates), roundCoordinate);
    QJsonArray polygons;
    polygons.append(coordinates);
    return polygons;
}

/// The shoelace formula.
double computePolygonArea(const std::vector<double>& polygon) {
    double sum = 0;
    for (std::size_t i = 0; i < polygon.size(); i += 2) {
        const std::size_t next = (i + 2) % polygon.size();
        sum += polygon[i] * polygon[next + 1] - polygon[next] * polygon[i + 1];
    }
    return std::abs(sum) / 2;
}

void setCocoGeometry(QJsonObject& annotation, const Annotation& object) {
    const std::optional<Box> originalBox = parseCocoBox(annotation);
    const Box& box = object.box;
    if (originalBox && isSameBox(*originalBox, box)) {
        return;
    }
    annotation["bbox"] = QJsonArray{roundCoordinate(box.x0), roundCoordinate(box.y0), roundCoordinate(box.width()),
                                    roundCoordinate(box.height())};
    if (QJsonObject attributes = annotation.value("attributes").toObject(); attributes.contains("rotation")) {
        attributes["rotation"] = 0;
        annotation["attributes"] = attributes;
    }
    if (!object.polygon.empty()) {
        annotation["segmentation"] = toCocoMask(object.polygon);
        annotation["area"] = roundCoordinate(computePolygonArea(object.polygon));
    } else if (originalBox && annotation.value("segmentation") == toCocoMask(rotateCorners(*originalBox, 0, 0, 0))) {
        annotation["segmentation"] = toCocoMask(rotateCorners(box, 0, 0, 0));
        annotation["area"] = roundCoordinate(box.area());
    } else if (!hasCocoMask(annotation)) {
        annotation["area"] = roundCoordinate(!originalBox && object.area > 0 ? object.area : box.area());
    }
}

/// Replaces the annotations of selected images in a COCO document and preserves all other content.
class CocoEditor {
public:
    /// `classIds` are the preferred ids of new categories.
    CocoEditor(QJsonObject root, ClassIds classIds) : root_(std::move(root)), classIds_(std::move(classIds)) {
        for (const QJsonValue image : std::as_const(images_)) {
            imageIds_.emplace(toStdString(image["file_name"]), image["id"]);
        }
        const int rootIndex = findRootCategory(root_);
        for (int c = 0; c < categories_.size(); ++c) {
            const QJsonValue category = categories_.at(c);
            const std::string name(trimWhitespace(toStdString(category["name"])));
            if (c != rootIndex) {
                categoryIds_.emplace(name, category["id"]);
                categoryNames_.emplace(parseCocoId(category["id"]), name);
            }
        }
    }

    /// A new category has the other fields of `category`.
    QJsonValue getOrAddCategory(const std::string& name, QJsonObject category = {{"supercategory", ""}}) {
        const auto [it, isNew] = categoryIds_.try_emplace(name);
        if (isNew) {
            const auto preferred = classIds_.byName.find(name);
            it->second =
                categoryIdAllocator_.allocateId(preferred == classIds_.byName.end() ? -1 : preferred->second, 0);
            category["id"] = it->second;
            category["name"] = toJsonString(name);
            categories_.append(category);
        }
        return it->second;
    }

    void renameCategory(const std::string& oldName, const std::string& newName) {
        for (int c = 0; c < categories_.size() && !categoryIds_.contains(newName); ++c) {
            if (QJsonObject category = categories_.at(c).toObject(); hasCategoryName(category.value("id"), oldName)) {
                category["name"] = toJsonString(newName);
                categories_[c] = category;
            }
        }
    }

    /// A new image has the other fields of `sourceImage`.
    void replaceAnnotations(const LabelEntry& entry, QJsonObject sourceImage) {
        const auto [it, isNew] = imageIds_.try_emplace(entry.image);
        if (isNew) {
            bool isNumeric = false;
            const qint64 id = toJsonString(entry.id).toLongLong(&isNumeric);
            it->second = isNumeric || entry.id.empty()
                             ? QJsonValue(imageIdAllocator_.allocateId(isNumeric ? id : -1, 0))
                             : toJsonString(entry.id);
            sourceImage["id"] = it->second;
            sourceImage["file_name"] = toJsonString(entry.image);
            sourceImage["width"] = entry.size.width;
            sourceImage["height"] = entry.size.height;
            images_.append(sourceImage);
        }
        replacedImageIds_.insert(parseCocoId(it->second));
        const QJsonArray sources =
            entry.sourceDocument.isEmpty() ? originalAnnotations_ : entry.sourceDocument["annotations"].toArray();
        for (const Annotation& object : entry.objects) {
            QJsonObject annotation = sources.at(object.sourceIndex).toObject();
            const bool isEdited = !annotation.isEmpty() && entry.sourceDocument.isEmpty();
            if (!isEdited) {
                // pycocotools treats annotation id 0 as "unmatched".
                annotation["id"] = annotationIdAllocator_.allocateId(annotation.value("id").toInteger(), 1);
                annotation["image_id"] = it->second;
                annotation["segmentation"] = hasCocoMask(annotation) ? annotation.value("segmentation") : QJsonArray();
            }
            updateAnnotation(annotation, object);
            (isEdited ? editedAnnotations_[object.sourceIndex] : addedAnnotations_.emplace_back()) = annotation;
        }
    }

    QByteArray toBytes() {
        completeAddedAnnotations();
        QJsonArray annotations;
        for (int a = 0; a < originalAnnotations_.size(); ++a) {
            const QJsonObject annotation = originalAnnotations_.at(a).toObject();
            if (editedAnnotations_.contains(a)) {
                annotations.append(editedAnnotations_[a]);
            } else if (!replacedImageIds_.contains(parseCocoId(annotation["image_id"])) || !parseCocoBox(annotation)) {
                annotations.append(annotation);
            }
        }
        std::ranges::copy(addedAnnotations_, std::back_inserter(annotations));
        root_["images"] = images_;
        root_["categories"] = categories_;
        root_["annotations"] = annotations;
        return QJsonDocument(root_).toJson(annotations.size() > 2000 ? QJsonDocument::Compact
                                                                     : QJsonDocument::Indented);
    }

private:
    bool hasCategoryName(const QJsonValue& id, const std::string& name) const {
        const auto it = categoryNames_.find(parseCocoId(id));
        return name == (it == categoryNames_.end() ? "category " + parseCocoId(id) : it->second);
    }

    void updateAnnotation(QJsonObject& annotation, const Annotation& object) {
        if (!hasCategoryName(annotation.value("category_id"), object.label)) {
            annotation["category_id"] = getOrAddCategory(object.label);
        }
        annotation["iscrowd"] = object.isCrowd ? 1 : 0;
        setCocoGeometry(annotation, object);
        if (!annotation.contains("area")) {
            annotation["area"] = roundCoordinate(object.box.area());
        }
        if (object.score) {
            annotation["score"] = roundCoordinate(*object.score);
        }
        if (QJsonObject attributes = annotation.value("attributes").toObject();
            isCocoDifficult(annotation) != object.isDifficult) {
            attributes["difficult"] = object.isDifficult;
            annotation["attributes"] = attributes;
        }
    }

    /// Readers of masks or keypoints require them on every annotation, so a new box gets its outline and no visible
    /// keypoint.
    void completeAddedAnnotations() {
        bool hasMasks = std::ranges::any_of(addedAnnotations_, hasCocoMask);
        qsizetype keypointValueCount = 0;
        for (const QJsonValue annotation : originalAnnotations_) {
            hasMasks = hasMasks || hasCocoMask(annotation.toObject());
            keypointValueCount = std::max(keypointValueCount, annotation["keypoints"].toArray().size());
        }
        for (QJsonObject& annotation : addedAnnotations_) {
            if (hasMasks && !hasCocoMask(annotation)) {
                annotation["segmentation"] =
                    toCocoMask(rotateCorners(parseCocoBox(annotation).value_or(Box()), 0, 0, 0));
            }
            if (keypointValueCount > 0) {
                annotation["keypoints"] = QJsonArray::fromVariantList(QVariantList(keypointValueCount, 0));
                annotation["num_keypoints"] = 0;
            }
        }
    }

    QJsonObject root_;
    ClassIds classIds_;
    QJsonArray images_ = root_.value("images").toArray();
    QJsonArray categories_ = root_.value("categories").toArray();
    const QJsonArray originalAnnotations_ = root_.value("annotations").toArray();
    IdAllocator imageIdAllocator_{images_};
    IdAllocator annotationIdAllocator_{originalAnnotations_};
    IdAllocator categoryIdAllocator_{categories_};
    std::map<std::string, QJsonValue> imageIds_;
    std::map<std::string, QJsonValue> categoryIds_;
    /// The names of the original categories, by id.
    std::map<std::string, std::string> categoryNames_;
    std::set<std::string> replacedImageIds_;
    std::map<int, QJsonObject> editedAnnotations_;
    std::vector<QJsonObject> addedAnnotations_;
};

} // namespace

QByteArray writeCoco(const LabelFile& labels, const QByteArray& originalBytes) {
    const QJsonObject source = labels.entries.empty() ? QJsonObject() : labels.entries.front().sourceDocument;
    const QJsonObject emptyDocument{{"info", source["info"].toObject()}, {"licenses", source["licenses"].toArray()}};
    CocoEditor editor(originalBytes.isEmpty() ? emptyDocument : parseJson(originalBytes).object(), labels.classIds);
    std::map<std::string, QJsonObject> sourceCategories;
    for (const QJsonValue category : source["categories"].toArray()) {
        sourceCategories[toStdString(category["name"])] = category.toObject();
    }
    for (const std::string& name : originalBytes.isEmpty() ? labels.classes : std::vector<std::string>()) {
        editor.getOrAddCategory(name, sourceCategories.contains(name) ? sourceCategories[name]
                                                                      : QJsonObject{{"supercategory", ""}});
    }
    for (const LabelEntry& entry : labels.entries) {
        editor.replaceAnnotations(entry, entry.sourceDocument["images"][entry.sourceIndex].toObject());
    }
    return editor.toBytes();
}

QByteArray renameCocoCategory(const QByteArray& utf8, const std::string& oldName, const std::string& newName) {
    CocoEditor editor(parseJson(utf8).object(), {});
    editor.renameCategory(oldName, newName);
    return editor.toBytes();
}

} // namespace partscope
