#include "engine/core/learning/Split.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <random>
#include <set>

#include "engine/core/Error.h"

namespace limn {
namespace {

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

Groups casesByPatient(const std::vector<SplitCase>& cases) {
    std::vector<std::vector<std::string>> keys;
    for (const SplitCase& item : cases) keys.emplace_back(item.digests).push_back(item.patient);
    return joinedByKeys(keys);
}

/// Held out only if none of its cases is placed in training. Nothing if none is placed.
std::optional<bool> placeOf(const std::vector<std::size_t>& patient, const auto& placeOfCase) {
    std::optional<bool> heldOut;
    for (const std::size_t n : patient)
        if (const std::optional<bool> place = placeOfCase(n)) heldOut = *place && heldOut.value_or(true);
    return heldOut;
}

}  // namespace

// The standard fixes both the seed sequence and the generator.
double lotOf(const std::string& patient) {
    const std::vector<unsigned char> bytes(patient.begin(), patient.end());
    std::seed_seq seed(bytes.begin(), bytes.end());
    return std::ldexp(static_cast<double>(std::mt19937(seed)()), -32);
}

std::vector<int> dealIntoFolds(const std::vector<SplitCase>& cases, int folds) {
    Groups patients = casesByPatient(cases);
    for (auto& group : patients) std::erase_if(group, [&](std::size_t n) { return !cases[n].labelled; });
    std::erase(patients, std::vector<std::size_t>());
    if (std::ssize(patients) < folds)
        throw Error(
            std::format("{} folds need as many patients with labels, and there are {}.", folds, patients.size()));
    // Those with most cases go first, each to the smallest fold, which keeps the folds even.
    std::ranges::stable_sort(patients, {}, [&](const auto& group) {
        return std::pair(-std::ssize(group), lotOf(cases[group.front()].patient));
    });
    std::vector<std::size_t> sizes(folds);
    std::vector<int> foldOf(cases.size(), -1);
    for (const auto& group : patients) {
        const auto smallest = std::ranges::min_element(sizes);
        *smallest += group.size();
        for (const std::size_t n : group) foldOf[n] = static_cast<int>(smallest - sizes.begin());
    }
    return foldOf;
}

Split splitDataset(const std::vector<SplitCase>& cases, std::optional<double> share, const WasLearned& wasLearned) {
    struct Patient {
        std::vector<std::size_t> labelled;
        bool heldOut;
        double lot = 0;
    };
    std::vector<Patient> patients;
    for (std::vector<std::size_t>& group : casesByPatient(cases)) {
        const bool heldOut = placeOf(group, [&](std::size_t n) { return cases[n].heldOut; }).value_or(false);
        std::erase_if(group, [&](std::size_t n) { return !cases[n].labelled; });
        if (group.empty()) continue;
        double lot = 0;  // The highest, so that a training case keeps its copies with it.
        for (const std::size_t n : group) lot = std::max(lot, lotOf(cases[n].patient));
        patients.push_back({std::move(group), heldOut, lot});
    }

    const bool keepsOwn =
        !share && std::ranges::any_of(cases, [](const auto& item) { return item.heldOut.has_value(); });
    if (!keepsOwn) {
        // Those whose lot is below the share; but never all, and one where the share comes to a case or more.
        std::ranges::stable_sort(patients, {}, &Patient::lot);
        const double wanted = share.value_or(0.1);
        const bool needsOne = std::round(wanted * std::ranges::count_if(cases, &SplitCase::labelled)) >= 1;
        for (std::size_t n = 0; n < patients.size(); ++n)
            patients[n].heldOut = n + 1 < patients.size() && (patients[n].lot < wanted || (needsOne && n == 0));
    }

    Split split;
    for (const Patient& patient : patients) {
        const bool heldOut = patient.heldOut && std::ranges::none_of(patient.labelled, wasLearned);
        for (const std::size_t n : patient.labelled) {
            split.heldOut.emplace_back(cases[n].id, heldOut);
            if (keepsOwn && !heldOut && cases[n].heldOut == true) split.released.push_back(cases[n].id);
        }
    }
    return split;
}

Split extendSplit(const std::vector<SplitCase>& cases, const std::map<std::string, bool>& places, std::int64_t given,
                  const WasLearned& wasLearned) {
    const auto storedPlace = [&](std::size_t n) {
        return places.contains(cases[n].id) ? std::optional(places.at(cases[n].id)) : std::nullopt;
    };
    const Groups patients = casesByPatient(cases);
    std::vector<std::size_t> patientOf(cases.size());
    std::vector<std::optional<bool>> heldOut(patients.size());
    const auto decide = [&](std::size_t patient, bool wanted) {
        heldOut[patient] = wanted && std::ranges::none_of(patients[patient], wasLearned);
    };
    for (std::size_t patient = 0; patient < patients.size(); ++patient) {
        for (const std::size_t n : patients[patient]) patientOf[n] = patient;
        const auto anyPlace = [&](std::size_t n) { return storedPlace(n) ? storedPlace(n) : cases[n].heldOut; };
        if (const std::optional<bool> wanted = placeOf(patients[patient], anyPlace)) decide(patient, *wanted);
    }

    Split changes;
    for (std::size_t n = 0; n < cases.size(); ++n)
        if (storedPlace(n) == true && heldOut[patientOf[n]] == false) {
            changes.heldOut.emplace_back(cases[n].id, false);
            changes.released.push_back(cases[n].id);
        }
    auto held =
        std::ranges::count_if(places, [](const auto& place) { return place.second; }) - std::ssize(changes.released);
    for (std::size_t n = 0; n < cases.size(); ++n) {
        if (storedPlace(n) || !cases[n].labelled) continue;
        // Waiting longer would run up a debt, to be paid with the very cases that have the most to teach.
        const int dueAt = cases[n].accepted ? 6 : 3;
        if (!heldOut[patientOf[n]].has_value()) decide(patientOf[n], given >= 5 * held + dueAt);
        const bool place = *heldOut[patientOf[n]];
        changes.heldOut.emplace_back(cases[n].id, place);
        if (!place && cases[n].heldOut == true) changes.released.push_back(cases[n].id);
        ++given;
        held += place ? 1 : 0;
    }
    return changes;
}

std::vector<TrainingCase> withoutHeldOutCopies(const std::vector<TrainingCase>& cases,
                                               const std::vector<std::string>& digests) {
    std::set<std::string> trained;
    for (std::size_t n = 0; n < cases.size(); ++n)
        if (!cases[n].validation && !digests[n].empty()) trained.insert(digests[n]);
    std::vector<TrainingCase> kept;
    for (std::size_t n = 0; n < cases.size(); ++n)
        if (!cases[n].validation || !trained.contains(digests[n])) kept.push_back(cases[n]);
    return kept;
}

void joinPatients(std::vector<std::string>& patients, const std::vector<std::vector<std::string>>& keysOfCases) {
    for (const auto& group : joinedByKeys(keysOfCases)) {
        if (group.size() == 1) continue;
        const std::string name =
            patients[std::ranges::max(group, {}, [&](std::size_t n) { return lotOf(patients[n]); })];
        for (const std::size_t n : group) patients[n] = name;
    }
}

std::string noticeOfRelease(const std::vector<std::string>& caseIds) {
    const std::string more = caseIds.size() > 1 ? std::format(" and {} more are", caseIds.size() - 1) : " is";
    return std::format(R"(The case "{}"{} not held out after all, but trained on: the same patient or scan is among )"
                       "the training cases, or the model has learned from it.",
                       caseIds.front(), more);
}

}  // namespace limn
