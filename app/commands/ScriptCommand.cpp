#include <iostream>
#include <memory>
#include <utility>

#include "app/commands/Commands.h"
#include "app/script/ScriptClient.h"
#include "app/wiring/Wiring.h"
#include "engine/io/readers/ReaderFolders.h"

namespace limn::app {
namespace {

struct ScriptArguments {
    std::filesystem::path model;
    std::string reader;
    bool interactive = false;
    ComputeOptions compute;
};

int runScript(const ScriptArguments& arguments) {
    Services services = makeServices(chooseDevice(arguments.compute), arguments.model);
    if (!arguments.model.empty()) services.loadModel(arguments.model);  // A bad file ends the program at once.
    services.preloadsNextCase = services.holdsUnstoredEdits = arguments.interactive;
    io::requireReaderName(services.reader = arguments.reader);
    ScriptClient client(std::move(services));
    for (std::string line; std::cout && std::getline(std::cin, line);) {
        constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
        if (line.starts_with(byteOrderMark)) line.erase(0, byteOrderMark.size());
        if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
        std::cout << dumpJson(client.ask(line)) << '\n' << std::flush;
    }
    return 0;
}

}  // namespace

CommandSpec scriptCommand() {
    const auto arguments = std::make_shared<ScriptArguments>();
    return {.name = "script",
            .summary = "Annotate without a window: one JSON request a line in, one JSON reply a line out",
            .example = R"(echo '{"do":"open","image":"ct.nii.gz","labels":{"liver":1}}' | limn script)",
            .options = {{"--model", &arguments->model, "In place of the study's live model or the starter", "MODEL"},
                        {"--reader", &arguments->reader, "Work as this reader of a study, blind to the others", "NAME"},
                        {"--interactive", &arguments->interactive,
                         "As the window: preload the next case, and hold edits that cannot be stored"}},
            .compute = &arguments->compute,
            .run = [arguments] { return runScript(*arguments); }};
}

}  // namespace limn::app
