#include "engine/core/runs/Export.h"

#include <bit>
#include <cmath>
#include <format>

#include "engine/core/Csv.h"
#include "engine/core/Error.h"
#include "engine/core/Protobuf.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/platform/AtomicFile.h"
#include "engine/core/runs/EpochLog.h"

namespace limn {
namespace {

struct Scalar {
    std::string tag;
    double value = 0;
};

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

// The records of a TensorBoard event file, which is these one after another. Times are seconds since 1970.
using protobuf::bytesOf, protobuf::field;

std::string withMaskedCrc32c(const std::string& bytes) {
    std::uint32_t crc = ~0U;
    for (const char byte : bytes) {
        crc ^= static_cast<std::uint8_t>(byte);
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82f63b78U);
    }
    return bytes + bytesOf(std::rotr(~crc, 15) + 0xa282ead8U);
}

std::string record(double time, const std::string& rest) {
    constexpr int wallTime = 1;
    const std::string event = field(wallTime, time) + rest;
    return withMaskedCrc32c(bytesOf<std::uint64_t>(event.size())) + withMaskedCrc32c(event);
}

std::string firstEvent(double time) {
    constexpr int fileVersion = 3;
    return record(time, field(fileVersion, "brain.Event:2"));
}

std::string scalarsEvent(double time, std::int64_t step, std::span<const Scalar> scalars) {
    constexpr int eventStep = 2, summary = 5, value = 1, tag = 1, simpleValue = 2;
    std::string values;
    for (const Scalar& scalar : scalars)
        values += field(value, field(tag, scalar.tag) + field(simpleValue, static_cast<float>(scalar.value)));
    return record(time, field(eventStep, step) + field(summary, values));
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
    for (auto& file : files) file.first.write([&] { writeAtomically(file.first.file(), file.second); });
}

}  // namespace limn
