#include "engine/io/labels/label_coordinates.h"

#include "engine/io/formats/codecs.h"
#include "engine/io/formats/yolo.h"

#include <cmath>
#include <ranges>

namespace partscope {
namespace {

bool fitsInside(const LabelEntry& entry, Size size) {
    const auto isInside = [&](const Annotation& object) {
        return object.box.x1 <= 1.02 * size.width + 2 && object.box.y1 <= 1.02 * size.height + 2;
    };
    return std::ranges::all_of(entry.objects, isInside) && std::ranges::all_of(entry.nonBoxShapes, isInside);
}

double computeAspectDifference(Size a, Size b) {
    return std::abs(std::log(1.0 * a.width * b.height / a.height / b.width));
}

Box scaleBox(const Box& box, Size from, Size to) {
    const double scaleX = 1.0 * to.width / from.width;
    const double scaleY = 1.0 * to.height / from.height;
    return {scaleX * box.x0, scaleY * box.y0, scaleX * box.x1, scaleY * box.y1};
}

} // namespace

SizeMismatch inferCoordinateFrame(LabelSource& source, const LabelEntry& entry, const ImageHeader& header) {
    const Size upright = header.uprightSize();
    const bool isDeclared = !entry.size.isEmpty() && !entry.isNormalised && !upright.isEmpty();
    // dlib ignores EXIF. For other tools, only a declared size can show that they did.
    const bool usesStoredPixels = isDeclared && upright != header.storedSize
                                      ? computeAspectDifference(entry.size, header.storedSize) <
                                            std::min(0.02, computeAspectDifference(entry.size, upright))
                                      : source.format == LabelFormat::Imglab;
    source.orientation = usesStoredPixels ? header.orientation : Orientation();
    const Size actual = source.orientation.transformSize(upright);
    if (!isDeclared || entry.size == actual) {
        return SizeMismatch::None;
    }
    const bool fitsImage = fitsInside(entry, actual);
    // Some tools swap the width and the height. If the boxes need that size, the image has been rotated since.
    if (entry.size == Size{actual.height, actual.width}) {
        return fitsImage ? SizeMismatch::WrongDeclaration : SizeMismatch::Undetermined;
    }
    if (fitsImage != fitsInside(entry, entry.size)) {
        return fitsImage ? SizeMismatch::WrongDeclaration : SizeMismatch::Resized;
    }
    const bool hasShapes = !entry.objects.empty() || !entry.nonBoxShapes.empty();
    return computeAspectDifference(entry.size, actual) < 0.02 || !hasShapes ? SizeMismatch::ProportionalFit
                                                                            : SizeMismatch::Undetermined;
}

void applyLabelEntry(AnnotationRecord& record, LabelEntry entry, const LabelSource& source,
                     const std::vector<std::string>& yoloClasses) {
    const auto toUpright = [&](Box box) {
        if (entry.isNormalised) {
            box = toPixelBox(box, record.size);
        } else if (!source.resizedSize.isEmpty()) {
            box = scaleBox(box, source.resizedSize, source.orientation.transformSize(record.size));
        }
        return roundBox(source.orientation.toUpright(box, record.size));
    };
    const double offset = source.format == LabelFormat::Voc && source.dialect == VocDialect::Devkit ? 1 : 0;
    for (Annotations* annotations : {&entry.objects, &entry.nonBoxShapes}) {
        for (Annotation& object : *annotations) {
            object.box =
                toUpright({object.box.x0 - (object.polygon.empty() ? offset : 0),
                           object.box.y0 - (object.polygon.empty() ? offset : 0), object.box.x1, object.box.y1});
            for (auto point : object.polygon | std::views::chunk(2)) {
                const Box vertex = toUpright({point[0], point[1], point[0], point[1]});
                std::tie(point[0], point[1]) = std::pair(vertex.x0, vertex.y0);
            }
            object.area = source.resizedSize.isEmpty() ? object.area : 0;
            object.label =
                source.format == LabelFormat::Yolo ? getClassName(yoloClasses, std::stoi(object.label)) : object.label;
        }
    }
    record.objects = std::move(entry.objects);
    record.nonBoxShapes = std::move(entry.nonBoxShapes);
}

LabelEntry toFileEntry(const AnnotationRecord& record, const LabelSource& source) {
    const Size size = source.orientation.transformSize(record.size);
    LabelEntry entry{source.imageName, source.resizedSize.isEmpty() ? size : source.resizedSize, record.objects};
    for (Annotation& object : entry.objects) {
        object.box = source.orientation.toStored(object.box, record.size);
        object.box = source.resizedSize.isEmpty() ? object.box : scaleBox(object.box, size, source.resizedSize);
    }
    return entry;
}

} // namespace partscope
