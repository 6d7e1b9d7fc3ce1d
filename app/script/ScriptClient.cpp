#include "app/script/ScriptClient.h"

#include <format>
#include <iostream>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/Overloaded.h"
#include "engine/core/patient/OtherImage.h"

namespace limn::app {

ScriptClient::ScriptClient(Services services)
    : engine_(std::move(services), [this](const Event& event) { receive(event); }) {}

Json ScriptClient::ask(std::string_view line) {
    const std::scoped_lock lock(engine_.mutex);
    Json reply;
    try {
        reply = carryOut(parseScriptRequest(line));
    } catch (const Error& error) {
        reply = {{"ok", false}, {"error", error.what()}};
    }
    reply.update(std::exchange(details_, Json::object()));
    return reply;
}

Json ScriptClient::carryOut(ScriptRequest request) {
    for (const std::string& key : request.unusedKeys) notice("This request does not use \"" + key + "\".");
    state_.thumbnails.clear();
    state_.exported = {};
    state_.registered = {};
    const std::filesystem::path study = state_.study;
    Json reply;
    try {
        reply = describe(engine_.ask(std::move(request.command)));
    } catch (const Overridable& refusal) {
        throw Error(refusal.what() + (" " + request.howToInsist));
    }
    if (state_.study != study) state_.reported = state_.learning;  // The versions that a study comes with are no news.
    if (request.until && !engine_.waitUntil([&] { return request.until(state_); }, request.seconds))
        throw Error(std::format("It has not happened within {:g} s.", *request.seconds));
    if (!state_.storageProblem.empty()) reply["storage"] = state_.storageProblem;
    for (const LabelValue label : state_.outOfDate)
        reply["out_of_date"].push_back(findLabel(state_.labels, label)->name);
    if (request.describe) reply.update(request.describe(state_));
    return reply;
}

void ScriptClient::notice(const std::string& message) {
    std::cerr << "limn: " + message + '\n';
    details_["notices"].push_back(message);
}

void ScriptClient::receive(const Event& event) {
    std::visit(
        Overloaded{[&](const CaseOpened& opened) {
                       state_.nextReady.reset();
                       details_["case"] = opened.caseId;
                       details_["size"] = opened.image->grid.size;
                       if (!opened.image->units.empty()) details_["units"] = opened.image->units;
                       for (const std::string& warning : opened.image->warnings) notice(warning);
                   },
                   [&](const StudyChanged& changed) {
                       state_.study = changed.study ? changed.study->folder : "";
                       state_.cases = changed.cases;
                   },
                   [&](const CaseChanged& changed) { state_.cases.at(changed.index) = changed.summary; },
                   [&](const UnsurePlacesChanged& unsure) { state_.unsurePlaces = unsure.places; },
                   [&](const NextCaseReady& ready) { state_.nextReady = ready.caseId; },
                   [&](const ThumbnailReady& ready) { state_.thumbnails[ready.caseId] = ready.picture; },
                   [&](const LabelsChanged& changed) {
                       state_.labels = changed.labels;
                       details_["labels"] = Json::object();
                       for (const Label& label : state_.labels) details_["labels"][label.name] = label.value;
                   },
                   [&](const StorageChanged& storage) {
                       state_.storageProblem = storage.problem;
                       notice(state_.storageProblem.empty() ? "Everything is stored again." : state_.storageProblem);
                   },
                   [&](const SourceChanged& changed) { notice(changed.message); },
                   [&](const Measured& measured) {
                       details_["measures"] = Json::object();
                       if (!measured.units.empty()) details_["units"] = measured.units;
                       for (const LabelMeasures& label : measured.labels) {
                           const std::string& name = findLabel(state_.labels, label.label)->name;
                           details_["measures"][name] = describe(label);
                           if (const std::string caveat = caveatOf(label); !caveat.empty())
                               notice(std::format("\"{}\": {}", name, caveat));
                       }
                   },
                   [&](const DraftChanged& draft) { state_.outOfDate = draft.outOfDate; },
                   [&](const UptakeFound& found) { details_.update(describe(found)); },
                   [&](const SeriesListed& listed) { details_.update(describe(listed.series)); },
                   [&](const FollowedUp& followed) { details_.update(describe(followed)); },
                   [&](const RegistrationProgressed& progress) { state_.registered = progress; },
                   [&](const HistoryListed& listed) { details_.update(describe(listed.history)); },
                   [&](const Reviewed& reviewed) { details_.update(describe(reviewed)); },
                   [&](const MarkupsChanged& changed) { details_.update(describe(changed.markups)); },
                   [&](const FusionLoaded& loaded) {
                       if (loaded.fused)
                           details_["fused"] = {{"name", loaded.fused->name},
                                                {"units", loaded.fused->own->shownUnits()},
                                                {"alignment", limn::describe(loaded.fused->alignment)}};
                   },
                   [&](const ExportProgressed& progress) { state_.exported = progress; },
                   [&](const LearningChanged& status) {
                       if (!status.failure.empty() && state_.learning.failure.empty()) notice(status.failure);
                       state_.learning = status;
                   },
                   [&](const Notice& news) { notice(news.message); },
                   [](const auto&) {}},
        event);
}

}  // namespace limn::app
