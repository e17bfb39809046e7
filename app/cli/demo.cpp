#include "app/cli/commands.h"

#include "engine/io/demo_files.h"

namespace partscope {

void runDemo(const DemoArguments& arguments, const CommandContext& context) {
    (arguments.name == "moths" ? writeMothsDemo : writeHardwareDemo)(arguments.outputPath, arguments.seed,
                                                                     context.workers, context.terminal, {});
    context.terminal.printMessage("Wrote the synthetic dataset " + arguments.name + " to " +
                                  arguments.outputPath.string());
}

} // namespace partscope
