#include "tests/support/hardware_fixtures.h"

#include "engine/core/text.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/image_file.h"
#include "engine/synthetic/hardware.h"

namespace partscope {

std::vector<AnnotatedImage> writeHardwareScenes(const std::filesystem::path& directory, int firstIndex, int imageCount,
                                                int labelledCount) {
    std::vector<AnnotatedImage> images;
    for (int i = 0; i < imageCount; ++i) {
        HardwareScene scene = drawHardware(firstIndex + i, 0);
        for (Annotation& object : scene.objects) {
            object.box = object.box.rounded();
        }
        const std::string stem = QString("%1").arg(firstIndex + i, 2, 10, QChar('0')).toStdString();
        const AnnotatedImage& image =
            images.emplace_back(AnnotatedImage{.path = directory / (stem + ".jpg"),
                                               .name = stem + ".jpg",
                                               .objects = scene.objects,
                                               .size = {scene.image.width, scene.image.height}});
        writeImage(image.path, scene.image);
        if (i < labelledCount) {
            writeFile(directory / (stem + ".xml"),
                      getTraits(LabelFormat::Voc).write({{{image.name, image.size, image.objects}}}, {}));
        }
    }
    return images;
}

void writeBlankImage(const std::filesystem::path& file, Size size) {
    Image image(size.width, size.height);
    std::ranges::fill(image.pixels, 0xFF808080);
    writeImage(file, image);
}

std::string formatBoxes(const Annotations& objects) {
    std::vector<std::string> boxTexts;
    for (const Annotation& object : objects) {
        const Box& box = object.box;
        boxTexts.push_back(joinStrings({object.label, formatShortest(box.x0), formatShortest(box.y0),
                                        formatShortest(box.x1), formatShortest(box.y1)},
                                       " ") +
                           (object.isDifficult ? " difficult" : "") + (object.isCrowd ? " crowd" : ""));
    }
    return joinStrings(boxTexts, "; ");
}

} // namespace partscope
