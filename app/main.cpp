#include "app/cli/command_line.h"
#include "app/gui/launch.h"
#include "engine/features/image_pyramid.h"

int main(int argc, char** argv) {
    partscope::disableOpenCvThreading();
    return partscope::runCommandLine(argc, argv, partscope::runWindow);
}
