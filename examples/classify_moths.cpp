// Trains a classifier through the library, and asks it why it answers as it does.

#include "engine/hierarchy/classifier.h"
#include "engine/hierarchy/trainer.h"
#include "engine/io/demo_files.h"
#include "engine/io/image_file.h"

#include <iostream>

using namespace partscope;

int main(int argc, char** argv) {
    const std::filesystem::path folder = argc > 1 ? argv[1] : "moths";
    const Workers workers;
    Observer quiet;
    writeMothsDemo(folder, 0, workers, quiet);

    const ClassData data = openClassFolders(folder);
    const Classifier classifier(ClassifierTrainer(readImage).train({data}, workers, quiet)->model);

    const LabelledImage& image = data.heldOut.front();
    const Classification answer = classifier.classify(readImage(image.path));
    const Contribution strongest = classifier.contributions(answer, answer.label).front();
    std::cout << image.name << " looks like " << data.classes[answer.label] << ", most of all by node "
              << strongest.node.node << " of " << data.classes[strongest.node.graph] << '\n';
}
