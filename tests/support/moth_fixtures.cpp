#include "tests/support/moth_fixtures.h"

#include "engine/io/classifier_file.h"
#include "engine/io/files.h"
#include "engine/io/formats/label_format.h"
#include "engine/io/image_file.h"
#include "engine/io/model_container.h"
#include "engine/synthetic/moths.h"
#include "tests/support/checks.h"

namespace partscope {

void writeMoths(const std::filesystem::path& directory, const std::vector<int>& species, int firstIndex, int endIndex) {
    for (const int speciesIndex : species) {
        Workers().forEach(endIndex - firstIndex, [&](int i) {
            writeImage(directory / listMothSpecies()[speciesIndex] / (std::to_string(firstIndex + i) + ".png"),
                       drawMoth(speciesIndex, firstIndex + i, 7).image);
        });
    }
}

std::vector<AnnotatedImage> writeMothBoxes(const std::filesystem::path& directory, int firstIndex, int endIndex,
                                           int labelledEnd) {
    return mapToVector(std::views::iota(firstIndex, endIndex), [&](int index) {
        const MothScene scene = drawMoth(index % 5, index, 0, {.clutter = 0, .occlusion = 0, .rotation = 0});
        const Vec2 first = scene.mothFrame.toImage({-1.15F, -0.72F});
        const Vec2 last = scene.mothFrame.toImage({1.15F, 0.78F});
        const std::string name = std::to_string(index) + ".png";
        const AnnotatedImage image{
            .path = directory / name,
            .name = name,
            .objects = {{"moth",
                         Box::fromCorners(first.x, first.y, last.x, last.y).intersected(scene.image.size()).rounded()}},
            .size = scene.image.size()};
        writeImage(image.path, scene.image);
        if (index < labelledEnd) {
            writeFile(directory / (std::to_string(index) + ".xml"),
                      getTraits(LabelFormat::Voc).write({{{image.name, image.size, image.objects}}}, {}));
        }
        return image;
    });
}

ClassifierOptions createFastOptions() {
    ClassifierOptions options;
    options.regions.randomCount = 400;
    options.codebook.wordCount = 40;
    options.graph.levels = 3;
    options.graph.compoundCount = 12;
    options.patch.stepCount = 3;
    return options;
}

std::string serialiseModel(const ClassifierSnapshot& snapshot) {
    const TemporaryDirectory directory;
    saveClassifier(directory / "model", snapshot);
    return readModelContainer(directory / "model", ModelKind::Classifier).model;
}

} // namespace partscope
