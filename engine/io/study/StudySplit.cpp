#include "engine/io/study/StudySplit.h"

#include <algorithm>

#include "engine/core/learning/TrainerProtocol.h"
#include "engine/core/platform/FileWatch.h"
#include "engine/io/dataset/Split.h"

namespace limn::io {
namespace {

/// The table of patients, or what is known of a series, may still speak of a case that has gone.
void joinPresentPatients(std::vector<DatasetCase>& departed, const Dataset& dataset, const StudyStore& store) {
    std::map<std::string, std::filesystem::path> images;
    for (const auto& [image, id] : store.idsByImage()) images[id] = dataset.folder / image;
    Dataset all{.folder = dataset.folder};
    for (const DatasetCase& item : dataset.cases) all.cases.push_back({.id = item.id, .image = item.image});
    for (const DatasetCase& item : departed) all.cases.push_back({.id = item.id, .image = images[item.id]});
    findPatients(all);
    std::map<std::string, std::string> present;
    for (std::size_t n = 0; n < dataset.cases.size(); ++n) present[all.cases[n].patient] = dataset.cases[n].patient;
    for (std::size_t n = 0; n < departed.size(); ++n)
        if (const auto same = present.find(all.cases[dataset.cases.size() + n].patient); same != present.end())
            departed[n].patient = same->second;
}

/// Those whose images have gone. A model may have learned from their patients all the same.
std::vector<DatasetCase> departedCases(const Dataset& dataset, const StudyStore& store,
                                       const std::map<std::string, bool>& places) {
    std::vector<DatasetCase> departed;
    for (const auto& [id, heldOut] : places)
        if (!heldOut && !std::ranges::binary_search(dataset.cases, id, {}, &DatasetCase::id))
            departed.push_back(
                {.id = id, .image = {}, .patient = patientInName(id), .identity = store.images().identityOf(id)});
    if (!departed.empty()) joinPresentPatients(departed, dataset, store);
    return departed;
}

bool modelKnows(DatasetCase& item, const std::set<std::string>& trainedOn) {
    if (trainedOn.empty()) return false;
    if (item.identity.scan.empty() && !item.image.empty()) item.identity.scan = scanOf(item.forTraining(false));
    constexpr std::size_t firstChannelsMark = 16;  // By which the models of release 0.1 know a case.
    return trainedOn.contains(item.identity.scan) ||
           trainedOn.contains(item.identity.mark.substr(0, firstChannelsMark));
}

bool isAcceptedProposal(const CaseProgress& progress) {
    if (!progress.submission) return false;
    const Corrections& corrections = progress.submission->corrections;
    return !corrections.empty() && acceptedLabelsOf(corrections).size() == corrections.size();
}

bool mayHaveBeenTaught(const DatasetCase& item, const Dataset& dataset, const StudyStore& store) {
    std::error_code none;
    return std::filesystem::exists(teacherIn(store.versionFolder()), none) &&
           !untaughtPatients(dataset, store.places(), StudySplit::untaughtShare).contains(item.patient);
}

}  // namespace

void StudySplit::settle(const std::string& submitted) {
    isSettled_ = false;
    const std::map<std::string, bool> places = store_.places();
    std::vector<DatasetCase> departed = departedCases(dataset_, store_, places);
    std::vector<DatasetCase*> all;
    std::vector<SplitCase> cases;
    for (auto* list : {&dataset_.cases, &departed})
        for (DatasetCase& item : *list) {
            all.push_back(&item);
            cases.push_back(forSplit(item));
            if (item.id != submitted) continue;
            cases.back().labelled = true;
            cases.back().accepted = isAcceptedProposal(store_.progressOf(submitted));
            if (mayHaveBeenTaught(item, dataset_, store_)) cases.back().heldOut = false;
        }
    const Split changes = extendSplit(cases, places, store_.placesGiven(),
                                      [&](std::size_t n) { return modelKnows(*all[n], trainedOn_); });
    store_.transaction([&] {
        for (const auto& [caseId, heldOut] : changes.heldOut) store_.place(caseId, heldOut);
    });
    isSettled_ = true;
    if (changes.released.empty()) return;
    news_.changesTraining = true;
    news_.notices.push_back(noticeOfRelease(changes.released));
}

void StudySplit::noteTrainedOn(const std::set<std::string>& scans) {
    if (std::ranges::includes(trainedOn_, scans)) return;
    trainedOn_.insert(scans.begin(), scans.end());
    isSettled_ = false;
}

bool StudySplit::tableHasChanged() {
    if (std::error_code gone; !std::filesystem::is_directory(dataset_.folder, gone)) return false;
    if (folderWatch_.changed()) {
        folderWatch_ = FileWatch({dataset_.folder});
        table_ = patientTableIn(dataset_.folder);
    }
    return changeStampOf(table_) != tableStamp_;
}

void StudySplit::takePatients(const Dataset& listed) {
    folderWatch_ = FileWatch({dataset_.folder});
    table_ = patientTableIn(dataset_.folder);
    tableStamp_ = changeStampOf(table_);
    for (DatasetCase& item : dataset_.cases) {
        const auto now = std::ranges::lower_bound(listed.cases, item.id, {}, &DatasetCase::id);
        if (now == listed.cases.end() || now->id != item.id) continue;
        news_.changesTraining |= item.patientProblem != now->patientProblem;
        item.patient = now->patient;
        item.patientProblem = now->patientProblem;
    }
    isSettled_ = false;
}

}  // namespace limn::io
