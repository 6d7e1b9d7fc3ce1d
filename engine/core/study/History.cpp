#include "engine/core/study/History.h"

#include <array>
#include <chrono>
#include <format>
#include <map>

#include "engine/core/Csv.h"

namespace limn {

History latestSubmitsIn(const History& history) {
    std::map<std::string, CaseEvent> byReader;
    for (const CaseEvent& event : history)
        if (event.action == CaseEvent::Action::Submitted) byReader[event.reader] = event;
    History latest;
    for (const auto& [reader, event] : byReader) latest.push_back(event);
    return latest;
}

std::vector<Reading> readingsIn(const History& history, const std::function<Reading(const CaseEvent&)>& read) {
    std::vector<Reading> all;
    for (const CaseEvent& event : latestSubmitsIn(history)) {
        Reading reading = read(event);
        if (!all.empty()) reading.labels = placedOn(std::move(reading.labels), all.front().labels.grid);
        all.push_back(std::move(reading));
    }
    return all;
}

Standing standingIn(const History& history, const std::string& reader, const std::string& firstReader) {
    using enum CaseEvent::Action;
    Standing standing{.readings = static_cast<int>(latestSubmitsIn(history).size())};
    bool isUndecided = false;
    for (const CaseEvent& event : history) {
        const bool isOwn = event.action == Submitted && event.reader == reader;
        standing.isShared |= event.hasLabel() && event.reader != firstReader;
        standing.isAgreed = event.action == Agreed || (standing.isAgreed && (standing.isShared || !event.hasLabel()));
        standing.hasOwnReading |= isOwn;
        if (event.action != Restored) isUndecided = event.action == Submitted;
        if (isOwn || event.action == Agreed) standing.sentBack.clear();
        if (event.action == SentBack && standing.hasOwnReading && (event.to.empty() || event.to == reader))
            standing.sentBack = event.reader + ": " + event.detail;
    }
    standing.awaitsReview = standing.isShared && isUndecided;
    return standing;
}

const char* nameOf(CaseEvent::Action action) {
    return std::array{"submitted", "agreed", "sent back", "restored"}.at(static_cast<std::size_t>(action));
}

std::string timeOf(const CaseEvent& event) {
    const std::chrono::sys_seconds time{std::chrono::seconds(event.unixSeconds)};
    return event.unixSeconds == 0 ? "" : std::format("{:%FT%TZ}", time);
}

std::string csvOf(const std::string& caseId, const History& history) {
    std::string csv = "case,event,time,action,reader,account,model,to,detail\r\n";
    for (int number = 1; const CaseEvent& event : history)
        csv += std::format("{},{},{},{},{},{},{},{},{}\r\n", csvText(caseId), number++, timeOf(event),
                           nameOf(event.action), csvText(event.reader), csvText(event.account), csvText(event.model),
                           csvText(event.to), csvText(event.detail));
    return csv;
}

}  // namespace limn
