#include <format>
#include <iostream>
#include <memory>

#include "app/cli/ProgressBar.h"
#include "app/commands/Commands.h"
#include "app/commands/WindowCommand.h"
#include "app/demo/ConsoleDemo.h"
#include "app/wiring/Wiring.h"
#include "engine/core/Error.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/core/platform/Process.h"
#include "engine/io/demo/DemoStudy.h"

namespace limn::app {
namespace {

using Path = std::filesystem::path;

struct DemoArguments {
    Path folder;
    bool noWindow = false;
    double seconds = 120;
    ComputeOptions compute;
};

TemporaryFolder scratchFolder() try {
    return TemporaryFolder(std::filesystem::temp_directory_path() / "limn-demo-");
} catch (const std::filesystem::filesystem_error& failure) {
    throw Error(failure.path1(), "cannot hold the demo's files. Set TMPDIR to a writable folder.");
}

void makeStudy(const Path& folder) {
    ProgressBar bar("Generating phantoms");
    io::makeDemoStudy(folder, [&](double share) { bar.update(share); });
}

int runDemo(const DemoArguments& options) {
    if (hasDisplay() && !options.noWindow)
        return openWindow({.demo = true, .demoFolder = options.folder, .compute = options.compute});
    const learn::Device device = chooseDevice(options.compute);
    if (!options.noWindow) std::cerr << "limn: there is no display, so the demo runs without its window.\n";
    if (!options.folder.empty()) makeStudy(options.folder);

    // Generated afresh: simulated clicks stay out of the user's study, and the user's labels out of the scores.
    const TemporaryFolder scratch = scratchFolder();
    makeStudy(scratch.path());
    std::cout << std::format("Limn demo: {} synthetic abdominal CT phantoms, on {}.\n", io::demoPatients,
                             device.isCuda() ? device.name : std::format("the CPU (threads: {})", device.threads));
    runConsoleDemo(makeServices(device), scratch.path(), options.seconds);
    return 0;
}

}  // namespace

CommandSpec demoCommand() {
    const auto options = std::make_shared<DemoArguments>();
    return {
        .name = "demo",
        .summary = "Open a study of generated phantoms, and learn from it",
        .example = "limn demo --no-window --seconds 60",
        .options = {{"--dir", &options->folder, "Where the study is kept; by default ~/.local/share/limn/demo", "DIR"},
                    {"--no-window", &options->noWindow,
                     "As with no display: learn and click on a scratch study, and print the scores and times"},
                    {.name = "--seconds",
                     .target = &options->seconds,
                     .help = "How long to learn without the window",
                     .valueName = "S",
                     .range = Range{.min = 1}}},
        .compute = &options->compute,
        .run = [options] { return runDemo(*options); }};
}

}  // namespace limn::app
