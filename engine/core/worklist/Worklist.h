#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "engine/core/messages/Events.h"
#include "engine/core/study/Study.h"

namespace limn {

/// A study's cases in the order of work, as the client knows them.
class Worklist {
public:
    /// Publishes nothing before `announce`.
    Worklist(Study& study, Publish publish);
    void announce();

    [[nodiscard]] const std::filesystem::path& folder() const { return info_.folder; }
    [[nodiscard]] bool leastSureFirst() const { return info_.leastSureFirst; }
    void setLeastSureFirst(bool on);

    [[nodiscard]] bool has(const std::string& caseId) const { return places_.contains(caseId); }
    /// Throws Error if there is no such case.
    [[nodiscard]] const CaseSummary& at(const std::string& caseId) const { return cases_[placeOf(caseId)]; }
    [[nodiscard]] bool allDone() const;
    /// Every case, in the order in which to try them when the study opens: those still to do first.
    [[nodiscard]] std::vector<std::string> toStartWith() const;
    /// Those that are neither done nor flagged, in the order in which they follow this one. Failures come last.
    [[nodiscard]] std::vector<std::string> toDoAfter(const std::string& caseId) const;
    /// The first of those, if it has not failed; else null.
    [[nodiscard]] const CaseSummary* nextAfter(const std::string& caseId) const;

    /// These ask the study again, and publish what has changed.
    void refresh(const std::string& caseId);
    void refreshAll();
    /// Empty once the case opens.
    void setFailure(const std::string& caseId, const std::string& why);

private:
    [[nodiscard]] std::size_t placeOf(const std::string& caseId) const;
    /// The place of the case that comes `steps` after this one.
    [[nodiscard]] std::size_t following(std::size_t place, std::size_t steps) const;
    void replace(std::size_t place, CaseSummary summary);

    Study& study_;
    Publish publish_;
    bool announced_ = false;
    StudyInfo info_;
    std::vector<CaseSummary> cases_;
    std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace limn
