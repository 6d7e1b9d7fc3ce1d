#include "engine/io/dataset/Split.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <numeric>
#include <random>
#include <regex>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/dataset/Layouts.h"
#include "engine/io/dataset/PatientTable.h"
#include "engine/io/dicom/Dicom.h"
#include "engine/io/file/Folders.h"
#include "engine/io/file/Parallel.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;
using Groups = std::vector<std::vector<std::size_t>>;

/// Items that share a key are in one group, also by way of others. An empty key joins nothing.
Groups joinedByKeys(const std::vector<std::vector<std::string>>& keysOfItems) {
    std::vector<std::size_t> parents(keysOfItems.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto rootOf = [&](std::size_t item) {
        while (parents[item] != item) item = parents[item] = parents[parents[item]];
        return item;
    };
    std::map<std::pair<std::size_t, std::string>, std::size_t> firsts;
    for (std::size_t item = 0; item < parents.size(); ++item)
        for (std::size_t kind = 0; kind < keysOfItems[item].size(); ++kind) {
            if (keysOfItems[item][kind].empty()) continue;
            const std::size_t a = rootOf(item);
            const std::size_t b = rootOf(firsts.emplace(std::pair(kind, keysOfItems[item][kind]), item).first->second);
            parents[std::max(a, b)] = std::min(a, b);
        }
    Groups groups(parents.size());
    for (std::size_t item = 0; item < parents.size(); ++item) groups[rootOf(item)].push_back(item);
    std::erase(groups, std::vector<std::size_t>());
    return groups;
}

/// From 0 to 1, and the same on every machine: the standard fixes both the seed sequence and the generator.
double lotOf(const std::string& patient) {
    const std::vector<unsigned char> bytes(patient.begin(), patient.end());
    std::seed_seq seed(bytes.begin(), bytes.end());
    return std::ldexp(static_cast<double>(std::mt19937(seed)()), -32);
}

/// The labelled cases of one patient.
struct SplitPatient {
    std::vector<const DatasetCase*> cases;
    double lot = 0;
    bool givenTraining = false, givenValidation = false, heldOut = false;
};

/// Those whose lot is below the share; but never all, and one where the share comes to a case or more.
void drawPatients(std::vector<SplitPatient>& patients, double share, std::size_t cases) {
    std::ranges::stable_sort(patients, {}, &SplitPatient::lot);
    const bool needsOne = std::round(share * static_cast<double>(cases)) >= 1;
    for (std::size_t n = 0; n + 1 < patients.size(); ++n)
        patients[n].heldOut = patients[n].lot < share || (needsOne && n == 0);
}

std::vector<SplitPatient> labelledPatientsAmong(const std::vector<DatasetCase>& cases) {
    std::vector<const DatasetCase*> all;
    all.reserve(cases.size());
    for (const DatasetCase& item : cases) all.push_back(&item);
    std::vector<SplitPatient> patients;
    for (const auto& group : casesByPatient(all)) {
        SplitPatient patient;
        for (const std::size_t n : group) {
            if (cases[n].validation) (*cases[n].validation ? patient.givenValidation : patient.givenTraining) = true;
            if (cases[n].label.empty()) continue;
            patient.cases.push_back(&cases[n]);
            patient.lot = std::max(patient.lot, lotOf(cases[n].patient));  // A training case keeps its copies with it.
        }
        if (!patient.cases.empty()) patients.push_back(std::move(patient));
    }
    return patients;
}

}  // namespace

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
    inParallel(cases.size(), [&](std::size_t n) { keys[n] = {patientOfCase(cases[n].image)}; });
    std::set<std::string> unlisted;
    for (std::size_t n = 0; n < cases.size(); ++n) {
        cases[n].patient = patientInName(cases[n].patient.empty() ? cases[n].id : cases[n].patient);
        keys[n].push_back(cases[n].patient);
        if (listed[n].empty()) unlisted.insert(keys[n].begin(), keys[n].end());
    }
    for (std::size_t n = 0; n < cases.size(); ++n) {
        for (std::string& key : keys[n])
            if (!unlisted.contains(key)) key.clear();
        keys[n].push_back(listed[n]);
        if (!listed[n].empty()) cases[n].patient = listed[n];
    }
    // The name with the highest lot, so that joining two patients moves neither out of training.
    for (const auto& group : joinedByKeys(keys)) {
        if (group.size() == 1) continue;
        const std::string name =
            cases[std::ranges::max(group, {}, [&](std::size_t n) { return lotOf(cases[n].patient); })].patient;
        for (const std::size_t n : group) cases[n].patient = name;
    }
}

Groups casesByPatient(std::span<const DatasetCase* const> cases) {
    std::vector<std::vector<std::string>> keys;
    for (const DatasetCase* item : cases)
        keys.push_back({item->patient, item->identity.mark, item->identity.exact, item->identity.scan});
    return joinedByKeys(keys);
}

void requireKnownPatients(const Dataset& dataset) {
    for (const DatasetCase& item : dataset.cases)
        if (!item.label.empty() && !item.patientProblem.empty())
            throw Error(item.patientProblem +
                        " Until that is mended, a patient could be both trained on and held out.");
}

std::string noticeOfRelease(const std::vector<std::string>& caseIds) {
    const std::string more = caseIds.size() > 1 ? std::format(" and {} more are", caseIds.size() - 1) : " is";
    return std::format(R"(The case "{}"{} not held out after all, but trained on: the same patient or scan is among )"
                       "the training cases, or the model has learned from it.",
                       caseIds.front(), more);
}

std::vector<TrainingCase> splitForTraining(const Dataset& dataset, std::optional<double> share,
                                           const std::set<std::string>& trainedOn,
                                           const std::function<void(const std::string&)>& warn) {
    std::vector<DatasetCase> cases = dataset.cases;
    std::vector<TrainingCase> split;
    for (const DatasetCase& item : cases)
        if (!item.label.empty()) split.push_back(item.forTraining(false));
    if (share == 0) return split;
    requireKnownPatients(dataset);

    const std::vector<std::string> scans = scansOfPossibleCopies(split);
    auto scan = scans.begin();
    for (DatasetCase& item : cases)
        if (!item.label.empty()) item.identity = {.scan = *scan++};
    std::vector<SplitPatient> patients = labelledPatientsAmong(cases);
    const bool given =
        !share && std::ranges::any_of(cases, [](const auto& item) { return item.validation.has_value(); });
    if (!given) drawPatients(patients, share.value_or(0.1), split.size());

    std::set<std::string> heldOut;
    std::vector<std::string> released;
    const auto wasLearned = [&](const DatasetCase* item) { return isAmong(item->forTraining(false), trainedOn); };
    for (const SplitPatient& patient : patients) {
        const bool wanted = given ? patient.givenValidation && !patient.givenTraining : patient.heldOut;
        const bool held = wanted && std::ranges::none_of(patient.cases, wasLearned);
        for (const DatasetCase* item : patient.cases)
            if (held)
                heldOut.insert(item->id);
            else if (given && item->validation.value_or(false))
                released.push_back(item->id);
    }
    if (warn && !released.empty()) warn(noticeOfRelease(released));
    for (TrainingCase& item : split) item.validation = heldOut.contains(item.id);
    return split;
}

std::vector<TrainingCase> withoutHeldOutCopies(const std::vector<TrainingCase>& cases) {
    if (std::ranges::none_of(cases, &TrainingCase::validation)) return cases;
    const std::vector<std::string> scans = scansOfPossibleCopies(cases);
    std::set<std::string> trained;
    for (std::size_t n = 0; n < cases.size(); ++n)
        if (!cases[n].validation && !scans[n].empty()) trained.insert(scans[n]);
    std::vector<TrainingCase> kept;
    for (std::size_t n = 0; n < cases.size(); ++n)
        if (!cases[n].validation || !trained.contains(scans[n])) kept.push_back(cases[n]);
    return kept;
}

}  // namespace limn::io
