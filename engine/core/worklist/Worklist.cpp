#include "engine/core/worklist/Worklist.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/core/Error.h"

namespace limn {
namespace {

bool isDone(const CaseSummary& item) { return item.state == CaseState::Done && !item.editedSinceSubmit; }

bool isToDo(const CaseSummary& item) { return !isDone(item) && !item.flagged; }

/// Open cases by falling uncertainty, then those that have none yet, then the done ones.
double urgencyOf(const CaseSummary& item) {
    if (isDone(item)) return -2;
    return item.uncertainty ? item.uncertainty->value : -1;
}

}  // namespace

Worklist::Worklist(Study& study, Publish publish) : study_(study), publish_(std::move(publish)), info_(study.info()) {
    refreshAll();
}

void Worklist::announce() {
    announced_ = true;
    publish_(StudyChanged{info_, cases_});
}

void Worklist::setLeastSureFirst(bool on) {
    study_.setLeastSureFirst(on);
    info_.leastSureFirst = on;
    announced_ = false;
    refreshAll();
    announce();
}

bool Worklist::allDone() const { return std::ranges::all_of(cases_, isDone); }

std::vector<std::string> Worklist::toStartWith() const {
    std::vector<std::string> ids;
    for (const bool toDo : {true, false})
        for (const CaseSummary& item : cases_)
            if (isToDo(item) == toDo) ids.push_back(item.id);
    return ids;
}

std::vector<std::string> Worklist::toDoAfter(const std::string& caseId) const {
    const std::size_t place = placeOf(caseId);
    std::vector<std::string> ids;
    for (const bool sound : {true, false})
        for (std::size_t steps = 1; steps < cases_.size(); ++steps)
            if (const CaseSummary& item = cases_[following(place, steps)];
                isToDo(item) && item.failure.empty() == sound)
                ids.push_back(item.id);
    return ids;
}

const CaseSummary* Worklist::nextAfter(const std::string& caseId) const {
    const std::size_t place = placeOf(caseId);
    for (std::size_t steps = 1; steps < cases_.size(); ++steps)
        if (const CaseSummary& item = cases_[following(place, steps)]; isToDo(item) && item.failure.empty())
            return &item;
    return nullptr;
}

void Worklist::refresh(const std::string& caseId) {
    const std::size_t place = placeOf(caseId);
    CaseSummary summary = study_.summary(caseId);
    summary.failure = cases_[place].failure;
    if (info_.leastSureFirst && urgencyOf(summary) != urgencyOf(cases_[place]))
        refreshAll();
    else
        replace(place, std::move(summary));
}

void Worklist::refreshAll() {
    std::vector<CaseSummary> cases = study_.cases();
    for (CaseSummary& item : cases)
        if (has(item.id)) item.failure = at(item.id).failure;
    if (info_.leastSureFirst) std::ranges::stable_sort(cases, std::greater{}, urgencyOf);
    if (cases == cases_) return;
    cases_ = std::move(cases);
    places_.clear();
    for (std::size_t place = 0; place < cases_.size(); ++place) places_[cases_[place].id] = place;
    if (announced_) announce();
}

void Worklist::setFailure(const std::string& caseId, const std::string& why) {
    if (!has(caseId)) return;
    CaseSummary summary = at(caseId);
    summary.failure = why;
    replace(placeOf(caseId), std::move(summary));
}

std::size_t Worklist::placeOf(const std::string& caseId) const {
    if (!has(caseId)) throw Error(folder(), "this study has no case \"" + caseId + "\".");
    return places_.at(caseId);
}

std::size_t Worklist::following(std::size_t place, std::size_t steps) const {
    if (info_.leastSureFirst) return steps <= place ? steps - 1 : steps;
    return (place + steps) % cases_.size();
}

void Worklist::replace(std::size_t place, CaseSummary summary) {
    if (summary == cases_[place]) return;
    cases_[place] = std::move(summary);
    if (announced_) publish_(CaseChanged{place, cases_[place]});
}

}  // namespace limn
