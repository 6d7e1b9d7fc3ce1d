#include "engine/io/dataset/Split.h"

#include <algorithm>
#include <map>
#include <regex>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/Parallel.h"

namespace limn::io {

namespace fs = std::filesystem;

std::string patientInName(const std::string& id) {
    static const std::regex named(R"((?:^|[^a-z])(sub-[a-z0-9]+|(?:patient|subject)[-_ ]?\d+|brats-[a-z]+-\d{5}))");
    const std::string name = lowerCase(id);
    std::smatch found;
    return std::regex_search(name, found, named) ? found[1].str() : id;
}

fs::path patientTableIn(const fs::path& folder) { return entryNamed(folder, "patients.csv"); }

void findPatients(Dataset& dataset) {
    std::vector<DatasetCase>& cases = dataset.cases;
    const fs::path table = patientTableIn(dataset.folder);
    const auto listed = table.empty() ? std::vector<std::string>(cases.size()) : readPatientTable(dataset, table);

    // The table overrules a name or a series only if it lists all the cases that share it.
    std::vector<std::vector<std::string>> keys(cases.size());
    inParallel(cases.size(), [&](std::size_t n) { keys[n] = {originOfCase(cases[n].image).patient}; });
    std::vector<std::string> patients(cases.size());
    std::set<std::string> unlisted;
    for (std::size_t n = 0; n < cases.size(); ++n) {
        patients[n] = patientInName(cases[n].patient.empty() ? cases[n].id : cases[n].patient);
        keys[n].push_back(patients[n]);
        if (listed[n].empty()) unlisted.insert(keys[n].begin(), keys[n].end());
    }
    for (std::size_t n = 0; n < cases.size(); ++n) {
        for (std::string& key : keys[n])
            if (!unlisted.contains(key)) key.clear();
        keys[n].push_back(listed[n]);
        if (!listed[n].empty()) patients[n] = listed[n];
    }
    joinPatients(patients, keys);
    for (std::size_t n = 0; n < cases.size(); ++n) cases[n].patient = patients[n];
}

SplitCase forSplit(const DatasetCase& item) {
    const ImageIdentity& image = item.identity;
    return {item.id, item.patient, {image.mark, image.exact, image.scan}, !item.label.empty(), item.validation};
}

void requireKnownPatients(const Dataset& dataset) {
    for (const DatasetCase& item : dataset.cases)
        if (!item.label.empty() && !item.patientProblem.empty())
            throw Error(item.patientProblem +
                        " Until that is mended, a patient could be both trained on and held out.");
}

std::vector<SplitCase> splitCasesOf(const Dataset& dataset) {
    requireKnownPatients(dataset);
    const std::vector<std::string> scans = scansOfPossibleCopies(splitForTraining(dataset, 0));
    auto scan = scans.begin();
    std::vector<SplitCase> cases;
    for (const DatasetCase& item : dataset.cases)
        if (cases.emplace_back(forSplit(item)).labelled) cases.back().digests = {"", "", *scan++};
    return cases;
}

std::set<std::string> untaughtPatients(const Dataset& dataset, const std::map<std::string, bool>& places,
                                       double reservedShare) {
    std::set<std::string> patients;
    for (const DatasetCase& item : dataset.cases)
        if ((places.contains(item.id) ? places.at(item.id) : item.validation == true) ||
            lotOf(item.patient) < reservedShare)
            patients.insert(item.patient);
    return patients;
}

std::vector<TrainingCase> unlabelledCases(const Dataset& dataset, const std::set<std::string>& untaught) {
    std::vector<TrainingCase> cases;
    for (const DatasetCase& item : dataset.cases)
        if (item.label.empty() && !item.listedAsTest && lowerCase(item.image.parent_path().filename()) != "imagests")
            cases.push_back(item.forTraining(untaught.contains(item.patient)));
    return cases;
}

std::vector<TrainingCase> splitForTraining(const Dataset& dataset, std::optional<double> share,
                                           const std::set<std::string>& trainedOn,
                                           const std::function<void(const std::string&)>& warn) {
    std::vector<TrainingCase> labelled;
    for (const DatasetCase& item : dataset.cases)
        if (!item.label.empty()) labelled.push_back(item.forTraining(false));
    if (share == 0) return labelled;
    const Split split = splitDataset(splitCasesOf(dataset), share, [&](std::size_t n) {
        return isAmong(dataset.cases[n].forTraining(false), trainedOn);
    });
    if (warn && !split.released.empty()) warn(noticeOfRelease(split.released));
    const std::map heldOut(split.heldOut.begin(), split.heldOut.end());
    for (TrainingCase& item : labelled) item.validation = heldOut.at(item.id);
    return labelled;
}

std::vector<TrainingCase> withoutHeldOutCopies(const std::vector<TrainingCase>& cases) {
    if (std::ranges::none_of(cases, &TrainingCase::validation)) return cases;
    return limn::withoutHeldOutCopies(cases, scansOfPossibleCopies(cases));
}

}  // namespace limn::io
