#include "app/script/ScriptClient.h"

#include <algorithm>
#include <array>
#include <format>
#include <iostream>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/Overloaded.h"
#include "engine/core/measure/Measuring.h"

namespace limn::app {
namespace {

using Reply = nlohmann::ordered_json;

template <class T>
Reply orNull(const std::optional<T>& value) {
    return value ? Reply(*value) : Reply();
}

Reply describeStatus(const LearningChanged& status, const LabelScheme& labels) {
    constexpr std::array stateNames{"off", "waiting", "running", "failed", "resting"};
    Reply versions = Reply::array();
    for (const ModelVersion& version : *status.versions) {
        const std::optional<DicePair> mean = meanOf(version.scores);
        const Label* fallen = findLabel(labels, version.fallenLabel);
        versions.push_back({{"id", version.id},
                            {"dice", orNull(version.dice)},
                            {"dice_with_clicks", mean ? Reply(mean->clicked) : Reply()},
                            {"false_alarms", falseAlarmsIn(version.scores)},
                            {"promoted", version.promoted},
                            {"provisional", version.provisional},
                            {"reason", version.reason},
                            {"fallen_label", fallen != nullptr ? Reply(fallen->name) : Reply()},
                            {"training_cases", version.trainingCases},
                            {"validation_cases", version.scores.size()},
                            {"steps", version.steps},
                            {"file", version.file.string()}});
    }
    Reply json{{"model", orNull(status.liveVersion)},
               {"learning", status.isOn()},
               {"state", stateNames[static_cast<std::size_t>(status.state)]},
               {"steps", status.steps},
               {"versions", versions},
               {"can_propose", status.canPropose},
               {"restarts", status.restarts}};
    if (!status.incident.empty()) json["incident"] = status.incident;
    if (!status.failure.empty()) json["failure"] = status.failure;
    return json;
}

Reply describe(const CaseSummary& item) {
    constexpr std::array stateNames{"new", "in progress", "done"};
    return {{"id", item.id},
            {"state", stateNames[static_cast<std::size_t>(item.state)]},
            {"flagged", item.flagged},
            {"comment", item.comment},
            {"failure", item.failure.empty() ? Reply() : Reply(item.failure)},
            {"validation", item.validation},
            {"clicks", item.effort.clicks},
            {"seconds", item.effort.seconds},
            {"doubt", item.uncertainty ? Reply(item.uncertainty->value) : Reply()}};
}

Reply describe(const LabelMeasures& is) {
    Reply ends = Reply::array();
    for (const VoxelIndex end : is.diameterEnds) ends.push_back({end.i, end.j, end.k});
    return {{"voxels", is.voxels},
            {"unmeasured_voxels", is.unmeasuredVoxels},
            {"volume_ml", is.volumeMl},
            {"mean", is.mean},
            {"sd", is.deviation},
            {"min", is.min},
            {"max", is.max},
            {"median", is.median},
            {"lesions", is.lesions},
            {"longest_diameter_mm", is.longestDiameterMm},
            {"diameter_ends", ends}};
}

Reply describe(const RequestDone& done) {
    Reply reply{{"ok", true}, {"ms", done.milliseconds}, {"changed", done.changedVoxels}};
    if (done.prompt) reply["prompt"] = *done.prompt;
    if (done.overlappingVoxels > 0) reply["overlapping_voxels"] = done.overlappingVoxels;
    if (done.marginMm) reply["margin_mm"] = *done.marginMm;
    if (const Blocked& blocked = done.blocked; blocked.voxels > 0)
        reply["blocked"] = {{"voxels", blocked.voxels},
                            {"label", blocked.label.empty() ? "background" : blocked.label},
                            {"by", blocked.byLock ? "lock" : "rule"}};
    return reply;
}

}  // namespace

ScriptClient::ScriptClient(Services services)
    : engine_(std::move(services), [this](const Event& event) { receive(event); }) {}

Reply ScriptClient::ask(ScriptRequest request) {
    const bool wantsStatus = isOneOf<QueryStatus, SetLearning, UseVersion>(request.command);
    std::unique_lock lock(mutex_);
    awaitResultsOf(request.command);
    howToInsist_ = isOneOf<ImportSegmentation>(request.command) ? R"( Add "others":"replace" or "others":"keep".)"
                                                                : R"( Name another file, or add "force":true.)";
    for (const std::string& key : request.unusedKeys) notice("This request does not use \"" + key + "\".");
    engine_.post(std::move(request.command));
    answered_.wait(lock, [this] { return isAnswered(); });

    Reply reply = std::exchange(reply_, {});
    reply.update(std::exchange(details_, Reply::object()));
    if (reply["ok"] == false) return reply;
    if (!storageProblem_.empty()) reply["storage"] = storageProblem_;
    if (request.listsCases) {
        reply["cases"] = Reply::array();
        for (const CaseSummary& item : cases_) reply["cases"].push_back(describe(item));
    } else if (wantsStatus) {
        reply.update(describeStatus(status_, labels_));
        reply["next_ready"] = orNull(nextReady_);
    }
    return reply;
}

void ScriptClient::awaitResultsOf(const Command& command) {
    exporting_ = std::holds_alternative<ExportMeasures>(command);
    thumbnailsDue_.clear();
    const auto* wanted = std::get_if<RequestThumbnails>(&command);
    if (wanted == nullptr) return;
    for (const std::string& caseId : wanted->caseIds)
        if (std::ranges::count(cases_, caseId, &CaseSummary::id) == 0)
            throw Error("There is no case \"" + caseId + "\".");
    thumbnailsDue_.insert(wanted->caseIds.begin(), wanted->caseIds.end());
}

bool ScriptClient::isAnswered() const {
    return !reply_.is_null() && (reply_["ok"] == false || (!exporting_ && thumbnailsDue_.empty()));
}

void ScriptClient::notice(const std::string& message) {
    std::cerr << "limn: " + message + '\n';
    details_["notices"].push_back(message);
}

void ScriptClient::receive(const Event& event) {
    const std::scoped_lock lock(mutex_);
    std::visit(Overloaded{[&](const CaseOpened& opened) {
                              nextReady_.reset();
                              details_["case"] = opened.caseId;
                              details_["size"] = opened.image->grid.size;
                              for (const std::string& warning : opened.image->warnings) notice(warning);
                          },
                          [&](const StudyChanged& changed) { cases_ = changed.cases; },
                          [&](const CaseChanged& changed) { cases_.at(changed.index) = changed.summary; },
                          [&](const NextCaseReady& ready) { nextReady_ = ready.caseId; },
                          [&](const ThumbnailReady& ready) {
                              const auto& [width, height, grey] = ready.picture;
                              if (thumbnailsDue_.erase(ready.caseId) > 0)
                                  details_["thumbnails"][ready.caseId] = {
                                      {"width", width}, {"height", height}, {"grey", grey}};
                          },
                          [&](const LabelsChanged& changed) {
                              labels_ = changed.labels;
                              details_["labels"] = Reply::object();
                              for (const Label& label : labels_) details_["labels"][label.name] = label.value;
                          },
                          [&](const StorageChanged& storage) {
                              storageProblem_ = storage.problem;
                              notice(storageProblem_.empty() ? "Everything is stored again." : storageProblem_);
                          },
                          [&](const SourceChanged& changed) { notice(changed.message); },
                          [&](const Measured& measured) {
                              details_["measures"] = Reply::object();
                              for (const LabelMeasures& label : measured.labels) {
                                  const std::string& name = findLabel(labels_, label.label)->name;
                                  details_["measures"][name] = describe(label);
                                  if (const std::string caveat = caveatOf(label); !caveat.empty())
                                      notice(std::format("\"{}\": {}", name, caveat));
                              }
                          },
                          [&](const ExportProgressed& progress) {
                              exporting_ = !progress.finished;
                              if (!progress.failure.empty()) reply_ = {{"ok", false}, {"error", progress.failure}};
                          },
                          [&](const LearningChanged& status) {
                              if (!status.failure.empty() && status_.failure.empty()) notice(status.failure);
                              status_ = status;
                          },
                          [&](const Notice& news) { notice(news.message); },
                          [&](const RequestDone& done) { reply_ = describe(done); },
                          [&](const RequestFailed& failed) {
                              reply_ = {{"ok", false},
                                        {"error", failed.message + (failed.overridable ? howToInsist_ : "")}};
                          },
                          [](const auto&) {}},
               event);
    if (isAnswered()) answered_.notify_one();
}

}  // namespace limn::app
