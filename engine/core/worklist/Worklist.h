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
    void setLeastSureFirst(bool on);

    [[nodiscard]] bool has(const std::string& caseId) const { return places_.contains(caseId); }
    /// Throws Error if there is no such case.
    [[nodiscard]] const CaseSummary& at(const std::string& caseId) const { return cases_[placeOf(caseId)]; }
    /// The cases to try, in order. Throws Error if there is none.
    [[nodiscard]] std::vector<std::string> toStartWith(const OpenStudy& command) const;
    /// Those that are neither done nor flagged, in the order in which they follow this one. Failures come last.
    /// Throws Error if there is none.
    [[nodiscard]] std::vector<std::string> toDoAfter(const std::string& caseId) const;
    /// The first of those, if it has not failed; else null.
    [[nodiscard]] const CaseSummary* nextAfter(const std::string& caseId) const;

    /// These ask the study again, and publish what has changed.
    void refresh(const std::string& caseId);
    void refreshAll();
    /// Empty once the case opens.
    void setFailure(const std::string& caseId, const std::string& why);
    void setOpenCase(const std::string& caseId);

    void handle(const SetFlag& command);
    void handle(const SetComment& command);
    void handle(const StoreView& command);

private:
    [[nodiscard]] std::size_t placeOf(const std::string& caseId) const;
    /// The place of the case that comes `steps` after this one.
    [[nodiscard]] std::size_t following(std::size_t place, std::size_t steps) const;
    void replace(std::size_t place, CaseSummary summary);

    Study& study_;
    Publish publish_;
    bool announced_ = false;
    StudyInfo info_;
    std::string openCase_;
    std::vector<CaseSummary> cases_;
    std::unordered_map<std::string, std::size_t> places_;
};

/// Unlike an edit, a note on a case is not held in memory. So if `write` fails, the Error says what to enter again.
void storeNote(const std::string& what, const std::string& caseId, const std::function<void()>& write);

}  // namespace limn
