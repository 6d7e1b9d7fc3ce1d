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

std::vector<std::string> Worklist::toStartWith(const OpenStudy& command) const {
    if (!command.caseId.empty()) return {at(command.caseId).id};
    if (cases_.empty()) throw Error(command.folder, "this folder holds no volumes.");
    std::vector<std::string> ids;
    for (const bool toDo : {true, false})
        for (const CaseSummary& item : cases_)
            if (isToDo(item) == toDo) ids.push_back(item.id);
    if (const std::string last = study_.lastCase(); command.resume && std::erase(ids, last) > 0)
        ids.insert(ids.begin(), last);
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
    if (ids.empty())
        throw Error(std::ranges::all_of(cases_, isDone) ? "Every case is done."
                                                        : "Every other case is done or flagged.");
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

void Worklist::setOpenCase(const std::string& caseId) {
    const std::string left = std::exchange(openCase_, caseId);
    try {
        if (has(left)) refresh(left);
        refresh(caseId);
        study_.setLastCase(caseId);
    } catch (const Error&) {
        return;  // A study that cannot be written can still be looked at.
    }
}

void Worklist::handle(const SetFlag& command) {
    const std::string caseId = at(command.caseId.empty() ? openCase_ : command.caseId).id;
    storeNote("flag", caseId, [&] { study_.setFlag(caseId, command.on); });
    refresh(caseId);
}

void Worklist::handle(const SetComment& command) {
    const std::string caseId = at(command.caseId.empty() ? openCase_ : command.caseId).id;
    constexpr std::size_t longest = 10'000;  // A spreadsheet's cell holds about three times as much.
    if (command.text.size() > longest) throw Error("A comment can be 10,000 bytes long at most.");
    storeNote("comment", caseId, [&] { study_.setComment(caseId, command.text); });
    refresh(caseId);
}

void Worklist::handle(const StoreView& command) {
    try {
        study_.setView(openCase_, command.view);
    } catch (const Error&) {
        return;  // The user did not ask for it, and has lost no work.
    }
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

void storeNote(const std::string& what, const std::string& caseId, const std::function<void()>& write) {
    try {
        write();
    } catch (const Error& error) {
        throw Error("The " + what + " of \"" + caseId + "\" was not saved. " + error.what());
    }
}

}  // namespace limn
