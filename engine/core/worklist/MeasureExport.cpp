#include "engine/core/worklist/MeasureExport.h"

#include <utility>

#include "engine/core/Error.h"

namespace limn {

void MeasureExport::start(const ExportMeasures& command, SubmittedWork work, const std::filesystem::path& folder) {
    requireCsvName(command.file);
    Output output = OutputGate("measure", command.replace).admit(command.file, folder);
    if (work.cases.empty()) throw Error("No case is submitted yet, so there is nothing to measure.");
    thread_.post([this, command, to = std::move(output), queued = std::move(work)] { write(queued, command, to); });
}

void MeasureExport::write(const SubmittedWork& work, const ExportMeasures& command, Output output) const {
    const std::filesystem::path& file = output.file();
    const std::size_t cases = work.cases.size();
    try {
        const MeasureTable table = measureAll(work, command.channel, command.fused, [&](std::size_t done) {
            if (cancelled_) throw Error("The export was stopped.");
            pass(ExportProgressed{file, done, cases});
        });
        output.write([&] { writeCsv(file, table.csv); });
        if (const std::size_t failed = table.problems.size(); failed > 0)
            pass(Notice{table.problems.front() +
                        (failed > 1 ? " The table names " + std::to_string(failed - 1) + " more." : "")});
        pass(ExportProgressed{file, cases, cases, true});
    } catch (const std::exception& error) {
        pass(ExportProgressed{file, 0, cases, true, error.what()});
    }
}

void MeasureExport::pass(Event event) const {
    defer_([this, queued = std::move(event)] { publish_(queued); });
}

}  // namespace limn
