#include <algorithm>
#include <format>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <thread>

#include "app/cli/ForceOption.h"
#include "app/commands/Commands.h"
#include "engine/core/Error.h"
#include "engine/core/platform/FileSystem.h"
#include "engine/core/runs/EpochLog.h"
#include "engine/core/runs/Export.h"
#include "engine/core/runs/RunEntry.h"
#include "engine/core/runs/RunList.h"
#include "engine/core/runs/ShellWords.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

struct RunsArguments {
    std::string action = "list", run;
    fs::path log, csv, tensorBoard;
    bool json = false, force = false;
};

Json describeRun(const RunInfo& run) {
    const EpochLog log(run.epochsFile());
    Json json{{"id", run.id()},
              {"state", nameOf(run.state)},
              {"progress", run.progress},
              {"epoch", 0},
              {"loss", nullptr},
              {"dice", nullptr},
              {"model", run.model.string()},
              {"dataset", run.dataset.string()},
              {"device", run.device},
              {"host", run.host},
              {"pid", run.pid},
              {"started", run.started},
              {"command", run.command},
              {"directory", run.directory.string()},
              {"message", run.message}};
    for (const EpochReport& report : log.epochs()) {
        json["epoch"] = report.epoch;
        json["loss"] = report.loss;
        if (report.dice) json["dice"] = *report.dice;
    }
    return json;
}

void list(bool asJson) {
    Json runs = Json::array();
    for (const RunInfo& run : listRuns()) runs.push_back(describeRun(run));
    if (asJson) {
        std::cout << runs.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
        return;
    }
    if (runs.empty()) {
        std::cout << "There are no runs yet. 'limn train' starts one.\n";
        return;
    }
    const auto figure = [](const Json& value) {
        return value.is_null() ? "-" : std::format("{:.3f}", value.get<double>());
    };
    std::cout << "run     state     done  epoch   loss   Dice  model\n";
    for (const Json& run : runs) {
        const std::string host = run["host"];
        std::cout << std::format("{:<7} {:<9} {:>3}% {:>6} {:>6} {:>6}  {}{}\n", run["id"].get<std::string>(),
                                 run["state"].get<std::string>(), static_cast<int>(100 * run["progress"].get<double>()),
                                 run["epoch"].get<int>(), figure(run["loss"]), figure(run["dice"]),
                                 run["model"].get<std::string>(), host == thisHost() ? "" : " on " + host);
    }
}

RunInfo findRun(const std::string& name) {
    std::error_code ignored;
    const fs::path model = fs::weakly_canonical(fs::absolute(name), ignored);
    std::vector<RunInfo> runs = listRuns();
    std::ranges::stable_partition(runs, &RunInfo::alive);
    for (const RunInfo& run : runs)
        if (run.id() == name || run.model == model) return run;
    throw Error(name, "is neither a run nor a run's model. 'limn runs' lists them.");
}

// Waits for the answer, so that a script can go on to use the checkpoint, or the cores.
void steer(RunInfo run, RunRequest request) {
    if (request == RunRequest::Resume && run.cutShort() && !run.replaced)
        throw Error(std::format("The run {} is not paused: it is {}. To carry on from its checkpoint: cd {} && {}",
                                run.id(), nameOf(run.state), shellWord(run.directory),
                                commandLine(argumentsToResume(run))));
    ask(run, request);
    const auto answered = [&] {
        run = readRun(run.entry).value_or(run);
        if (request == RunRequest::Pause) return !run.alive() || run.state == RunState::Paused;
        return !run.alive() || (request == RunRequest::Resume && run.state != RunState::Paused);
    };
    const auto enough = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!answered()) {
        if (std::chrono::steady_clock::now() > enough)
            throw Error(std::format("The run {} has not answered in two minutes. The request stands.", run.id()));
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    std::cout << std::format("{} is {}.\n", run.id(), nameOf(run.state));
}

RunHistory historyInLog(const fs::path& log) {
    const std::optional<double> written = timeOfLastWrite(log);
    if (!written) throw Error(log, "does not exist.");
    return {log.filename(), *written, EpochLog(log).epochs(), log};
}

void exportRun(const RunsArguments& given) {
    if (given.csv.empty() && given.tensorBoard.empty())
        throw UsageError("export needs --csv or --tensorboard. See 'limn runs --help'.");
    const std::array runs{given.log.empty() ? historyOf(findRun(given.run)) : historyInLog(given.log)};
    const fs::path source = given.log.empty() ? fs::path(given.run) : given.log;
    if (runs.front().epochs.empty()) throw Error(source, "has no epoch to export.");
    exportMetrics(runs, {given.csv, given.tensorBoard}, replacing(given.force));
    for (const fs::path& written : {given.csv, given.tensorBoard})
        if (!written.empty()) std::cout << written.string() << '\n';
}

int carryOut(const RunsArguments& given) {
    const std::string& action = given.action;
    if (action != "export" && !(given.log.empty() && given.csv.empty() && given.tensorBoard.empty()))
        throw UsageError("--log, --csv and --tensorboard go with export. See 'limn runs --help'.");
    if ((action == "list") != (given.run.empty() && given.log.empty()))
        throw UsageError(action + (action == "list" ? " takes no" : " needs a") + " RUN. See 'limn runs --help'.");
    if (action == "list") list(given.json);
    if (action == "pause") steer(findRun(given.run), RunRequest::Pause);
    if (action == "resume") steer(findRun(given.run), RunRequest::Resume);
    if (action == "stop") steer(findRun(given.run), RunRequest::Stop);
    if (action == "export") exportRun(given);
    return 0;
}

}  // namespace

CommandSpec runsCommand() {
    const auto given = std::make_shared<RunsArguments>();
    return {.name = "runs",
            .summary = "List your trainings, and pause, resume, stop or export one",
            .example = "limn runs export hippocampus.safetensors --csv epochs.csv",
            .options = {{.name = "ACTION",
                         .target = &given->action,
                         .help = "stop saves a checkpoint first",
                         .choices = {"list", "pause", "resume", "stop", "export"}},
                        {"RUN", &given->run, "An id from the list, or the run's model file"},
                        {"--json", &given->json, "Print the list as JSON"},
                        {.name = "--log",
                         .target = &given->log,
                         .help = "Export what 'limn train --log' wrote, in place of a RUN",
                         .valueName = "FILE",
                         .excludes = "RUN"},
                        {"--csv", &given->csv, "Export a table with a row for each epoch", "FILE"},
                        {"--tensorboard", &given->tensorBoard, "Export for 'tensorboard --logdir DIR'", "DIR"},
                        forceOption(given->force)},
            .run = [given] { return carryOut(*given); }};
}

}  // namespace limn::app
