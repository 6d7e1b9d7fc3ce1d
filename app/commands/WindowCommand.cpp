#include "app/commands/WindowCommand.h"

#include <functional>
#include <memory>

#include "app/commands/Commands.h"
#include "app/wiring/Wiring.h"
#include "engine/core/Error.h"
#include "engine/core/platform/Process.h"
#include "engine/core/platform/UserFolders.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/demo/DemoStudy.h"
#include "engine/io/pacs/Pacs.h"
#include "engine/io/readers/ReaderFolders.h"
#include "engine/io/study/SeriesImport.h"
#include "engine/io/volume/VolumeFiles.h"
#include "ui/Application.h"

namespace limn::app {
namespace {

std::filesystem::path makeDemo(const std::filesystem::path& named, const Progress& progress) {
    if (named.empty() && userDataFolder().empty())
        throw Error("There is no home folder to keep the demo study in. Start 'limn demo' with --dir and a folder.");
    const std::filesystem::path folder = named.empty() ? userDataFolder() / "demo" : std::filesystem::absolute(named);
    io::makeDemoStudy(folder, progress);
    return folder;
}

}  // namespace

CommandSpec windowCommand() {
    const auto given = std::make_shared<WindowArguments>();
    return {.name = "open",
            .summary = "Open the window on a study or one volume; the word 'open' may be left out",
            .example = "limn ~/studies/liver",
            .options = {{"PATH", &given->path, "A folder of volumes, or one volume"},
                        {"--model", &given->model, "Use this model in place of the study's own", "MODEL"},
                        {"--reader", &given->reader, "Work as this reader of a study, blind to the others", "NAME"},
                        {"--learn", &given->learn, "Start learning as soon as the study is open"}},
            .compute = &given->compute,
            .run = [given] { return openWindow(*given); },
            .isDefault = true};
}

int openWindow(const WindowArguments& given) {
    io::requireReaderName(given.reader);
    const learn::Device device = chooseDevice(given.compute);
    Services services = makeServices(device, given.model);
    services.reader = given.reader;
    return ui::runWindow({.services = services,
                          .open = given.path.empty() ? given.path : std::filesystem::absolute(given.path),
                          .startLearning = given.learn,
                          .opensDemo = given.demo,
                          .makeDemo = std::bind_front(makeDemo, given.demoFolder),
                          .device = {device.name, device.reason, device.cudaIndex},
                          .program = executablePath(),
                          .findCase = io::findCase,
                          .scanSeries = io::scanSeries,
                          .archives = io::archiveServices(),
                          .volumeEndings = io::volumeEndings()});
}

}  // namespace limn::app
