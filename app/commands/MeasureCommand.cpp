#include <iostream>
#include <memory>

#include "app/cli/ForceOption.h"
#include "app/cli/ProgressBar.h"
#include "app/commands/Commands.h"
#include "engine/core/Error.h"
#include "engine/core/measure/MeasureTable.h"
#include "engine/core/output/OutputGate.h"
#include "engine/io/study/SubmittedWork.h"

namespace limn::app {
namespace {

struct MeasureArguments {
    std::filesystem::path study, out;
    int channel = 0;
    bool fused = false, force = false;
};

int runMeasure(const MeasureArguments& arguments) {
    std::optional<Output> output;
    if (!arguments.out.empty()) {
        requireCsvName(arguments.out);
        output = OutputGate("measure", replacing(arguments.force)).admit(arguments.out, arguments.study);
    }
    const SubmittedWork work = io::readSubmittedWork(arguments.study);
    if (work.cases.empty()) throw Error(arguments.study, "has no labelled case to measure.");
    ProgressBar bar("Measuring");
    const MeasureTable table = measureAll(work, arguments.channel, arguments.fused, [&](std::size_t done) {
        bar.update(static_cast<double>(done) / static_cast<double>(work.cases.size()), work.cases[done].summary.id);
    });
    bar.clear();
    if (output)
        output->write([&] { writeCsv(arguments.out, table.csv); });
    else
        std::cout << table.csv;
    for (const std::string& problem : table.problems) std::cerr << "limn: " << problem << '\n';
    return table.problems.empty() ? 0 : 1;
}

}  // namespace

CommandSpec measureCommand() {
    const auto arguments = std::make_shared<MeasureArguments>();
    return {.name = "measure",
            .summary = "Tabulate each label's volume, intensities, lesions and diameter in every submitted case",
            .example = "limn measure kidneys --out kidneys.csv",
            .options = {{.name = "STUDY",
                         .target = &arguments->study,
                         .help = "A study or a dataset; it may be open in a window",
                         .required = true},
                        {"--out", &arguments->out, "By default the CSV goes to standard output", "FILE.csv"},
                        {.name = "--channel",
                         .target = &arguments->channel,
                         .help = "Whose intensities to measure, from 0",
                         .valueName = "N",
                         .range = Range{0, 10000}},
                        {"--fused", &arguments->fused, "Take the intensities from each case's fused image"},
                        forceOption(arguments->force)},
            .run = [arguments] { return runMeasure(*arguments); }};
}

}  // namespace limn::app
