#pragma once

#include <map>

#include "engine/core/json/Json.h"
#include "engine/core/messages/Events.h"

// The parts of replies, as docs/reference/scripting.md lists them, and what they are made from.
namespace limn::app {

/// What a script knows from the engine's events.
struct EngineState {
    std::filesystem::path study;
    std::vector<CaseSummary> cases;
    LabelScheme labels;
    LearningChanged learning;
    LearningChanged reported;  ///< As a reply last gave it. Whatever has come since is news to the script.
    std::optional<std::string> nextReady;
    std::string storageProblem;
    std::vector<UnsurePlace> unsurePlaces;
    std::vector<LabelValue> outOfDate;

    // Since the present request was sent.
    std::map<std::string, Thumbnail> thumbnails;
    ExportProgressed exported;
    RegistrationProgressed registered;
};

/// Also notes the status as reported.
[[nodiscard]] Json reportStatus(EngineState& state);
[[nodiscard]] Json describeCases(const EngineState& state);
[[nodiscard]] Json describeUnsurePlaces(const EngineState& state);
[[nodiscard]] Json describeThumbnails(const std::vector<std::string>& caseIds, const EngineState& state);
[[nodiscard]] Json describe(const LabelMeasures& is);
[[nodiscard]] Json describe(const UptakeFound& found);
[[nodiscard]] Json describe(const Markups& markups);
[[nodiscard]] Json describe(const std::vector<PatientSeries>& series);
[[nodiscard]] Json describe(const FollowedUp& followed);
[[nodiscard]] Json describe(const History& history);
[[nodiscard]] Json describe(const Reviewed& reviewed);
[[nodiscard]] Json describe(const RequestDone& done);

}  // namespace limn::app
