#include <format>
#include <iostream>
#include <map>
#include <memory>

#include "app/cli/NamesOption.h"
#include "app/cli/ProgressBar.h"
#include "app/commands/Commands.h"
#include "engine/core/json/Json.h"
#include "engine/core/platform/Process.h"
#include "engine/io/pacs/Pacs.h"

namespace limn::app {
namespace {

struct PacsArguments {
    ArchiveAccess access;
    ArchiveQuery query;
    io::PullRequest pull;
    std::string names;
    std::optional<int> movePort;
    std::filesystem::path study;
    std::vector<std::filesystem::path> files;
    bool json = false, dryRun = false;
};

TransferMonitor monitorOn(ProgressBar& bar) {
    return {.progress = [&bar](double share, const std::string& detail) { bar.update(share, detail); },
            .warn = [&bar](const std::string& warning) { bar.note("warning: " + warning); }};
}

int runEcho(const PacsArguments& given) {
    ProgressBar bar("Calling");
    io::echoArchive(given.access, monitorOn(bar));
    std::cout << given.access.address << " answers.\n";
    return 0;
}

Json archivedJson(const ArchivedExamination& examination, const std::vector<ArchivedSeries>& series) {
    Json listed = Json::array();
    for (const ArchivedSeries& one : series)
        listed.push_back({{"uid", one.uid},
                          {"number", one.number},
                          {"modality", one.modality},
                          {"description", one.description},
                          {"instances", one.instances > 0 ? Json(one.instances) : Json()}});
    return {{"uid", examination.uid},
            {"patient_name", examination.patientName},
            {"patient_id", examination.patientId},
            {"birth_date", examination.birthDate},
            {"date", examination.date},
            {"description", examination.description},
            {"accession", examination.accession},
            {"series", listed}};
}

int runFind(const PacsArguments& given) {
    ProgressBar bar("Searching");
    const TransferMonitor monitor = monitorOn(bar);
    const std::vector<ArchivedExamination> found = io::findExaminations(given.access, given.query, monitor);
    Json all = Json::array();
    std::string patient;
    for (const ArchivedExamination& examination : found) {
        const std::vector<ArchivedSeries> series = io::findSeries(given.access, examination.uid, monitor);
        if (given.json) {
            all.push_back(archivedJson(examination, series));
            continue;
        }
        if (std::exchange(patient, patientOf(examination)) != patientOf(examination)) std::cout << patient << '\n';
        std::cout << std::format("  {}  {}\n", titleOf(examination), examination.uid);
        for (const ArchivedSeries& one : series)
            std::cout << std::format("    {}{}  {}\n", titleOf(one),
                                     one.instances > 0 ? std::format(", {} file(s)", one.instances) : "", one.uid);
    }
    if (given.json) std::cout << dumpJson({{"examinations", all}}) << '\n';
    if (!given.json && found.empty()) std::cerr << "limn: No examination matches.\n";
    return 0;
}

int runPull(const PacsArguments& given) {
    if (given.pull.seriesUids.empty() && given.pull.examinationUid.empty() && given.pull.patientId.empty())
        throw UsageError("Say what to pull, with --series, --examination or --patient.");
    if (!given.pull.seriesUids.empty() && !given.pull.patientId.empty())
        throw UsageError("--series and --patient cannot be given together.");
    ProgressBar bar("Pulling");
    const TransferMonitor monitor = monitorOn(bar);
    const PullResult result = io::pullSeries(given.access, io::seriesToPull(given.access, given.pull, monitor),
                                             given.study, caseNamesOf(given.names), monitor);
    bar.clear();
    for (const std::string& id : result.cases) std::cout << id << '\n';
    for (const std::string& failure : result.failures) std::cerr << "limn: " << failure << '\n';
    return result.failures.empty() ? 0 : 1;
}

int runSend(const PacsArguments& given) {
    std::vector<OutgoingFile> files;
    std::map<std::string, std::map<std::string, int>> counts;  // By patient and examination, and then by modality.
    for (const std::filesystem::path& path : given.files) {
        const OutgoingFile& file = files.emplace_back(io::readOutgoing(path));
        ++counts[std::format("Patient      {}\nExamination  {}\n", patientOf(file.examination),
                             titleOf(file.examination))][file.modality];
    }
    for (const auto& [heading, modalities] : counts) {
        std::cout << heading;
        for (const auto& [modality, count] : modalities)
            std::cout << std::format("Files        {} {}\n", count, modality);
    }
    std::cout << "Destination  " << given.access.address << '\n' << std::flush;
    if (given.dryRun) return 0;

    ProgressBar bar("Sending");
    io::sendFiles(given.access, files, monitorOn(bar));
    bar.clear();
    std::cout << std::format("The archive has stored {} file(s).\n", files.size());
    return 0;
}

/// Adds the archive and the options that every subcommand has.
CommandSpec withArchive(const std::shared_ptr<PacsArguments>& given, int (*run)(const PacsArguments&),
                        CommandSpec command) {
    ArchiveAccess& access = given->access;
    command.options.insert(command.options.begin(),
                           {"ARCHIVE", &access.address,
                            "dicom://AET@host:port, dicoms://AET@host:port for TLS, or a DICOMweb URL", "", true});
    command.options.insert(
        command.options.end(),
        {{"--aet", &access.ownTitle, "Limn's own AE title", "TITLE"},
         {"--timeout", &access.timeoutSeconds, "Give up after this many seconds of silence", "S", false,
          Range{1, 86400}},
         {"--ca", &access.trusted, "Trust these certificates, in place of the system's", "FILE"},
         {"--cert", &access.certificate, "Limn's own certificate, if the archive asks for one", "FILE"},
         {"--key", &access.key, "Its private key", "FILE"}});
    command.run = [given, run] {
        given->access.movePort = given->movePort.value_or(0);
        // Any account can read a command line.
        given->access.user = environmentVariable("LIMN_PACS_USER");
        given->access.password = environmentVariable("LIMN_PACS_PASSWORD");
        given->access.token = environmentVariable("LIMN_PACS_TOKEN");
        try {
            io::checkArchiveRequest(given->access, given->query);
        } catch (const Error& fault) {
            if (!fault.file().empty()) throw;
            throw UsageError(fault.what());
        }
        return run(*given);
    };
    return command;
}

}  // namespace

CommandSpec pacsCommand() {
    const auto given = std::make_shared<PacsArguments>();
    const CommandSpec echo{.name = "echo",
                           .summary = "Check that an archive answers",
                           .example = "limn pacs echo dicom://PACS@pacs.example.org:104"};
    const CommandSpec find{
        .name = "find",
        .summary = "List an archive's examinations and their series",
        .example = "limn pacs find dicom://PACS@pacs.example.org:104 --patient 0815",
        .options = {{"--name", &given->query.name, "The start of the patient's name, family name first", "NAME"},
                    {"--patient", &given->query.patientId, "The patient's ID", "ID"},
                    {"--date", &given->query.date, "A day, or a range such as 2024-01-01..2024-06-30", "DATE"},
                    {"--accession", &given->query.accession, "The examination's accession number", "NUMBER"},
                    {"--json", &given->json, "Print JSON"}}};
    const CommandSpec pull{.name = "pull",
                           .summary = "Add series from an archive to a study",
                           .example = "limn pacs pull dicom://PACS@pacs.example.org:104 --patient 0815 --into my-study",
                           .options = {{"--series", &given->pull.seriesUids, "These series", "UID,UID"},
                                       namesOption(given->names),
                                       {"--examination", &given->pull.examinationUid,
                                        "A whole examination, or the one of --series", "UID"},
                                       {.name = "--patient",
                                        .target = &given->pull.patientId,
                                        .help = "Every examination of the patient with this ID",
                                        .valueName = "ID",
                                        .excludes = "--examination"},
                                       {"--into", &given->study, "The study's folder, which may be new", "STUDY", true},
                                       {"--move", &given->movePort, "Receive by C-MOVE on this port, and not by C-GET",
                                        "PORT", false, Range{1, 65535}}}};
    const CommandSpec send{
        .name = "send",
        .summary = "Store DICOM files in an archive, after showing their patient and the destination",
        .example = "limn pacs send dicom://PACS@pacs.example.org:104 liver.rtstruct.dcm",
        .options = {{"FILE", &given->files, "DICOM files, such as a SEG or an RTSTRUCT", "", true},
                    {"--dry-run", &given->dryRun, "Show the patient and the destination, and send nothing"}}};
    return {.name = "pacs",
            .summary = "Find, pull and send with a hospital's archive",
            .example = find.example,
            .subcommands = {withArchive(given, runEcho, echo), withArchive(given, runFind, find),
                            withArchive(given, runPull, pull), withArchive(given, runSend, send)}};
}

}  // namespace limn::app
