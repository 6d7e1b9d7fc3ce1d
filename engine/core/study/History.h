#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/core/study/CaseSummary.h"
#include "engine/core/volume/Segments.h"

// What was done with a case, and by whom. Who has read it, and whether that is agreed, follows from this alone.
namespace limn {

struct CaseEvent {
    /// The values are part of the study's format.
    enum class Action : std::uint8_t { Submitted, Agreed, SentBack, Restored };

    Action action = Action::Submitted;
    std::string reader{}, account{};
    std::int64_t unixSeconds = 0;  ///< 0 if it is not known.
    std::string model{};
    std::string detail{};               ///< How a label came about, or a reviewer's comment.
    std::string to{};                   ///< The reader whom it was sent back to. If empty, all of them.
    std::string id{};                   ///< Unique in the study, and given when it is stored.
    std::vector<std::string> absent{};  ///< The labels that its label says the case lacks.

    [[nodiscard]] bool hasLabel() const { return action == Action::Submitted || action == Action::Agreed; }
};

/// A label of a case's history, with its labels' names.
struct Reading {
    CaseEvent event;
    Segmentation labels;
};

/// The oldest first.
using History = std::vector<CaseEvent>;

/// Each reader's latest submit, in the order of their names.
[[nodiscard]] History latestSubmitsIn(const History& history);
/// Their labels, all on the grid of the first.
[[nodiscard]] std::vector<Reading> readingsIn(const History& history,
                                              const std::function<Reading(const CaseEvent&)>& read);
[[nodiscard]] Standing standingIn(const History& history, const std::string& reader, const std::string& firstReader);

[[nodiscard]] const char* nameOf(CaseEvent::Action action);
/// In UTC, as ISO 8601 has it. Empty if it is not known.
[[nodiscard]] std::string timeOf(const CaseEvent& event);
[[nodiscard]] std::string csvOf(const std::string& caseId, const History& history);

}  // namespace limn
