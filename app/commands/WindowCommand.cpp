#include "app/commands/WindowCommand.h"

#include <memory>

#include "app/commands/Commands.h"
#include "app/wiring/Wiring.h"
#include "engine/core/platform/Process.h"
#include "engine/io/dataset/CaseLabels.h"
#include "engine/io/pacs/Pacs.h"
#include "engine/io/readers/ReaderFolders.h"
#include "engine/io/study/SeriesImport.h"
#include "engine/io/volume/VolumeFiles.h"
#include "ui/Application.h"

namespace limn::app {

CommandSpec windowCommand() {
    struct WindowArguments {
        std::filesystem::path path, model;
        std::string reader;
        bool learn = false;
        ComputeOptions compute;
    };
    const auto given = std::make_shared<WindowArguments>();
    return {
        .name = "open",
        .summary = "Open the window on a study or one volume; the word 'open' may be left out",
        .example = "limn ~/studies/liver",
        .options = {{"PATH", &given->path, "A folder of volumes, or one volume"},
                    {"--model", &given->model, "Use this model in place of the study's own", "MODEL"},
                    {"--reader", &given->reader, "Work as this reader of a study, blind to the others", "NAME"},
                    {"--learn", &given->learn, "Start learning as soon as the study is open"}},
        .compute = &given->compute,
        .run = [given] { return openWindow(given->path, given->compute, given->learn, given->model, given->reader); },
        .isDefault = true};
}

int openWindow(const std::filesystem::path& path, const ComputeOptions& compute, bool startLearning,
               const std::filesystem::path& chosenModel, const std::string& reader) {
    io::requireReaderName(reader);
    const learn::Device device = chooseDevice(compute);
    Services services = makeServices(device, chosenModel);
    services.reader = reader;
    return ui::runWindow({.services = services,
                          .open = path.empty() ? path : std::filesystem::absolute(path),
                          .startLearning = startLearning,
                          .device = {device.name, device.reason, device.cudaIndex},
                          .program = executablePath(),
                          .findCase = io::findCase,
                          .scanSeries = io::scanSeries,
                          .archives = io::archiveServices(),
                          .volumeEndings = io::volumeEndings()});
}

}  // namespace limn::app
