// Trains a detector through the library, and prints what it finds in an image that it has not seen.

#include "engine/crf/detector.h"
#include "engine/crf/trainer.h"
#include "engine/io/demo_files.h"
#include "engine/io/labels/label_set.h"

#include <iostream>

using namespace partscope;

int main(int argc, char** argv) {
    const std::filesystem::path folder = argc > 1 ? argv[1] : "hardware";
    const Workers workers;
    Observer quiet;
    writeHardwareDemo(folder, 0, workers, quiet);

    const BoxData data = openBoxData(folder, workers);
    const Detector detector(DetectorTrainer(readImage).train({data}, workers, quiet)->model);
    for (const Detection& found : detector.detect(readImage(data.heldOut.front().path))) {
        std::cout << detector.model().classes[found.label] << " at " << found.box.centreX() << ", "
                  << found.box.centreY() << '\n';
    }
}
