#include <iostream>

#include "app/cli/NamesOption.h"
#include "app/commands/Commands.h"
#include "engine/core/Error.h"
#include "engine/io/study/SeriesImport.h"

namespace limn::app {
namespace {

struct DicomArguments {
    std::filesystem::path source, study;
    std::vector<int> series;
    std::string names;
};

int importDicom(const DicomArguments& given) {
    const SeriesSource source = io::scanSeries(given.source, {});
    for (const int number : given.series)
        if (number > std::ssize(source.list.series))
            throw Error(given.source,
                        "has no series " + std::to_string(number) + ". 'limn info' lists those that it has.");
    const std::vector<std::string> caseIds =
        io::addSeries(source, given.series, given.study, caseNamesOf(given.names),
                      [](const std::string& warning) { std::cerr << "limn: " << warning << '\n'; });
    if (caseIds.empty()) throw Error(given.source, "holds no DICOM volume.");
    for (const std::string& caseId : caseIds) std::cout << caseId << '\n';
    return 0;
}

}  // namespace

CommandSpec importCommand() {
    const auto given = std::make_shared<DicomArguments>();
    return {.name = "import",
            .summary = "Add DICOM series to a study by patient, with their structure sets and SEGs",
            .example = "limn import /media/disc --into sarcoma",
            .options = {{.name = "DICOM",
                         .target = &given->source,
                         .help = "A folder, a DICOMDIR, or one file of a series",
                         .required = true},
                        {.name = "--into",
                         .target = &given->study,
                         .help = "The study's folder, which is made if need be",
                         .valueName = "STUDY",
                         .required = true},
                        {.name = "--series",
                         .target = &given->series,
                         .help = "Only these, as 'limn info' numbers them",
                         .valueName = "N,N",
                         .range = Range{1, 1e9}},
                        namesOption(given->names)},
            .run = [given] { return importDicom(*given); }};
}

}  // namespace limn::app
