#include <iostream>

#include "app/cli/ForceOption.h"
#include "app/commands/Commands.h"
#include "app/evaluation/AgreementTables.h"
#include "engine/core/Error.h"
#include "engine/core/measure/MeasureTable.h"
#include "engine/core/output/OutputGate.h"
#include "engine/io/readers/FormerNames.h"
#include "engine/io/readers/HistoryFolder.h"
#include "engine/io/store/StoreFolder.h"

namespace limn::app {
namespace {

struct AgreementArguments {
    std::filesystem::path study, csv;
    double toleranceMm = usualToleranceMm;
    bool json = false, force = false;
};

int runAgreement(const AgreementArguments& given) {
    std::optional<Output> output;
    if (!given.csv.empty()) {
        requireCsvName(given.csv);
        output = OutputGate("agreement", replacing(given.force)).admit(given.csv, given.study);
    }
    if (!std::filesystem::is_directory(given.study)) throw Error(given.study, "is no folder.");
    const std::filesystem::path study = std::filesystem::canonical(given.study), store = io::findStoreFolder(study);
    io::HistoryFolder history(store.empty() ? study / ".limn" : store);
    for (const std::string& fault : history.takeFaults()) std::cerr << "limn: " << fault << '\n';
    const io::FormerNames names(io::peekAtStore(store).get());
    const auto read = [&](const CaseEvent& event) { return names.current(history.readingOf(event)); };
    std::vector<PairScore> pairs;
    for (const std::string& caseId : history.caseIds())
        if (const History events = history.of(caseId, ""); latestSubmitsIn(events).size() > 1)
            std::ranges::move(scorePairs(caseId, readingsIn(events, read), given.toleranceMm),
                              std::back_inserter(pairs));
    if (pairs.empty()) throw Error(given.study, "has no case that two readers have submitted with a label.");
    if (output) output->write([&] { writeCsv(given.csv, csvOfAgreement(pairs)); });
    std::cout << (given.json ? dumpJson(jsonOfAgreement(pairs)) + '\n' : textOfAgreement(pairs));
    return 0;
}

}  // namespace

CommandSpec agreementCommand() {
    const auto given = std::make_shared<AgreementArguments>();
    return {
        .name = "agreement",
        .summary = "Score how far a study's readers agree, by label and case",
        .example = "limn agreement livers --csv agreement.csv",
        .options = {{.name = "STUDY", .target = &given->study, .help = "Its readers may be at work", .required = true},
                    {"--json", &given->json, "Print JSON"},
                    {"--csv", &given->csv, "Also write a row for each case, label and pair of readers", "FILE.csv"},
                    {.name = "--tolerance",
                     .target = &given->toleranceMm,
                     .help = "Of the normalised surface Dice (default 2)",
                     .valueName = "MM",
                     .range = Range{0, 1000}},
                    forceOption(given->force)},
        .run = [given] { return runAgreement(*given); }};
}

}  // namespace limn::app
