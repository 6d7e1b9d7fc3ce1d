#include "engine/core/runs/Export.h"

#include <cmath>
#include <format>
#include <fstream>

#include "engine/core/Error.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/runs/EpochLog.h"
#include "engine/core/runs/EventFile.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

/// Always the same names. What was not measured is NaN.
std::vector<Scalar> scalarsOf(const EpochReport& report) {
    const auto samples = static_cast<double>(report.samples);
    std::vector<Scalar> scalars{{"loss", report.loss},
                                {"dice", report.dice.value_or(NAN)},
                                {"steps", static_cast<double>(report.steps)},
                                {"samples", samples},
                                {"samples_per_second", report.seconds > 0 ? samples / report.seconds : NAN},
                                {"seconds", report.seconds}};
    for (std::size_t stage = 0; stage < stageNames.size(); ++stage)
        scalars.push_back({std::format("stages/{}", stageNames[stage]), report.stageSeconds[stage]});
    return scalars;
}

// A spreadsheet would run a cell that starts like a formula, even in quotes.
std::string csvText(const std::string& text) {
    const std::size_t first = text.find_first_not_of(' ');
    std::string cell = first != std::string::npos && text.find_first_of("=+-@\t\r\n", first) == first ? "\"'" : "\"";
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

std::string tableOf(std::span<const RunHistory> runs) {
    std::string table = "run,epoch";
    for (const Scalar& column : scalarsOf({})) table += "," + column.tag;
    table += ",verdict\r\n";
    for (const RunHistory& run : runs) {
        for (const EpochReport& report : run.epochs) {
            table += std::format("{},{}", csvText(run.name), report.epoch);
            for (const Scalar& cell : scalarsOf(report))
                table += std::isfinite(cell.value) ? std::format(",{}", cell.value) : ",";
            table += "," + csvText(report.bottleneck) + "\r\n";
        }
    }
    return table;
}

std::string eventsOf(const RunHistory& run) {
    double time = run.ended;
    for (const EpochReport& report : run.epochs) time -= report.seconds;
    std::string events = firstEvent(time);
    for (const EpochReport& report : run.epochs) {
        std::vector<Scalar> scalars = scalarsOf(report);
        std::erase_if(scalars, [](const Scalar& scalar) { return !std::isfinite(scalar.value); });
        time += report.seconds;
        events += scalarsEvent(time, report.epoch, scalars);
    }
    return events;
}

void writeBytes(const fs::path& file, const std::string& bytes) {
    writeAtomically(file, [&](const fs::path& temporary) {
        if (!(std::ofstream(temporary, std::ios::binary) << bytes << std::flush))
            throw Error(file, "cannot be written. Is the disk full?");
    });
}

}  // namespace

RunHistory historyOf(const RunInfo& run) {
    return {run.name() + "-" + run.id(), run.updated, EpochLog(run.epochsFile()).epochs(), run.model};
}

void exportMetrics(std::span<const RunHistory> runs, const MetricsTargets& to, Replace replace) {
    if (runs.empty()) throw Error("There is no run to export.");
    OutputGate gate("runs export", replace);
    std::vector<std::pair<Output, std::string>> files;
    if (!to.csv.empty()) files.emplace_back(gate.admit(to.csv, runs.front().source), tableOf(runs));
    for (const RunHistory& run : to.tensorBoard.empty() ? runs.first(0) : runs)
        files.emplace_back(gate.admit(to.tensorBoard / run.name / "events.out.tfevents.limn", run.source),
                           eventsOf(run));
    for (auto& file : files) file.first.write([&] { writeBytes(file.first.file(), file.second); });
}

}  // namespace limn
