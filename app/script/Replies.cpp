#include "app/script/Replies.h"

#include <algorithm>
#include <array>

#include "app/evaluation/AgreementTables.h"

namespace limn::app {
namespace {

template <class T>
Json orNull(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json jsonOfVoxel(VoxelIndex voxel) { return {voxel.i, voxel.j, voxel.k}; }

Json describeCase(const CaseSummary& item) {
    constexpr std::array stateNames{"new", "in progress", "done"};
    return {{"id", item.id},
            {"state", stateNames[static_cast<std::size_t>(item.state)]},
            {"flagged", item.flagged},
            {"comment", item.comment},
            {"failure", item.failure.empty() ? Json() : Json(item.failure)},
            {"validation", item.validation},
            {"clicks", item.effort.clicks},
            {"seconds", item.effort.seconds},
            {"proposal_changed", orNull(item.changedShare())},
            {"readings", item.standing.readings},
            {"awaits_review", item.standing.awaitsReview},
            {"agreed", item.standing.isAgreed},
            {"sent_back", item.standing.sentBack.empty() ? Json() : Json(item.standing.sentBack)},
            {"doubt", item.uncertainty ? Json(item.uncertainty->value) : Json()}};
}

Json describeVersion(const ModelVersion& version, const EngineState& state) {
    const Scorecard& scores = version.latestScores();
    const std::optional<DicePair> mean = meanOf(scores);
    const Label* fallen = findLabel(state.labels, version.fallenLabel);
    const std::vector<double> changed = changedSharesOf(state.cases, nameOfVersion(version.id));
    return {{"id", version.id},
            {"dice", orNull(version.dice)},
            {"dice_with_clicks", mean ? Json(mean->clicked) : Json()},
            {"false_alarms", falseAlarmsIn(scores)},
            {"stale", isStale(version, *state.learning.versions)},
            {"proposals", changed.size()},
            {"proposal_changed", orNull(meanShareOf(changed))},
            {"promoted", version.promoted},
            {"provisional", version.provisional},
            {"reason", version.reason},
            {"fallen_label", fallen != nullptr ? Json(fallen->name) : Json()},
            {"training_cases", version.trainingCases},
            {"validation_cases", scores.size()},
            {"dice_cases", std::ranges::count_if(scores, [](const CaseScore& one) { return !one.labels.empty(); })},
            {"steps", version.steps},
            {"file", version.file.string()}};
}

}  // namespace

Json reportStatus(EngineState& state) {
    const LearningChanged& status = state.reported = state.learning;
    constexpr std::array stateNames{"off", "waiting", "running", "failed", "resting"};
    Json versions = Json::array();
    for (const ModelVersion& version : *status.versions) versions.push_back(describeVersion(version, state));
    Json json{{"model", orNull(status.liveVersion)},
              {"learning", status.isOn()},
              {"state", stateNames[static_cast<std::size_t>(status.state)]},
              {"steps", status.steps},
              {"plan", status.plan.empty() ? Json() : Json(status.plan)},
              {"versions", versions},
              {"can_propose", status.canPropose},
              {"restarts", status.restarts}};
    if (!status.incident.empty()) json["incident"] = status.incident;
    if (!status.failure.empty()) json["failure"] = status.failure;
    json["next_ready"] = orNull(state.nextReady);
    return json;
}

Json describeCases(const EngineState& state) {
    Json cases = Json::array();
    for (const CaseSummary& item : state.cases) cases.push_back(describeCase(item));
    return {{"cases", cases}};
}

Json describeUnsurePlaces(const EngineState& state) {
    Json places = Json::array();
    for (const auto& [value, at, radiusMm] : state.unsurePlaces)
        if (const Label* label = findLabel(state.labels, value))
            places.push_back({{"label", label->name}, {"voxel", {at.i, at.j, at.k}}, {"radius_mm", radiusMm}});
    return {{"places", places}};
}

Json describeThumbnails(const std::vector<std::string>& caseIds, const EngineState& state) {
    Json json = Json::object();
    for (const std::string& caseId : caseIds) {
        const auto& [width, height, grey] = state.thumbnails.at(caseId);
        json["thumbnails"][caseId] = {{"width", width}, {"height", height}, {"grey", grey}};
    }
    return json;
}

Json describe(const LabelMeasures& is) {
    const auto endsOf = [](const std::array<VoxelIndex, 2>& ends) {
        return Json{jsonOfVoxel(ends[0]), jsonOfVoxel(ends[1])};
    };
    Json json{{"voxels", is.voxels},
              {"unmeasured_voxels", is.unmeasuredVoxels},
              {"volume_ml", is.volumeMl},
              {"mean", is.mean},
              {"sd", is.deviation},
              {"min", is.min},
              {"max", is.max},
              {"median", is.median},
              {"lesions", is.lesions},
              {"longest_diameter_mm", is.longestDiameterMm},
              {"diameter_ends", endsOf(is.diameterEnds)},
              {"short_diameter_mm", is.shortDiameterMm},
              {"short_ends", endsOf(is.shortEnds)},
              {"peak", is.peak},
              {"tlg", is.glycolysis}};
    for (const LabelMeasures& lesion : is.ofLesions) json["by_lesion"].push_back(describe(lesion));
    return json;
}

Json describe(const UptakeFound& found) {
    Json pieces = Json::array();
    for (const auto& [hottest, maximum, volumeMl] : found.pieces)
        pieces.push_back({{"voxel", jsonOfVoxel(hottest)}, {"max", maximum}, {"volume_ml", volumeMl}});
    return {{"pieces", pieces}};
}

Json describe(const Markups& markups) {
    Json json = Json::object();
    for (const Ruler& ruler : markups.rulers) json["rulers_mm"].push_back(ruler.lengthMm());
    for (const KeyImage& key : markups.keyImages) json["key_images"].push_back(key.caption);
    return json;
}

Json describe(const std::vector<PatientSeries>& series) {
    Json all = Json::array();
    for (const PatientSeries& one : series)
        all.push_back({{"case", one.caseId},
                       {"date", one.date},
                       {"modality", one.modality},
                       {"description", one.description},
                       {"same_frame", one.sharesFrame}});
    return {{"series", all}};
}

Json describe(const FollowedUp& followed) {
    Json json = describe(followed.series);
    json["courses"] = Json::array();
    for (const LesionCourse& course : followed.courses) {
        Json measures = Json::array();
        for (const std::optional<LabelMeasures>& one : course.measures)
            measures.push_back(one ? describe(*one) : Json());
        json["courses"].push_back({{"label", course.label}, {"lesion", course.lesion}, {"measures", measures}});
    }
    return json;
}

Json describe(const History& history) {
    Json events = Json::array();
    for (const CaseEvent& event : history)
        events.push_back({{"event", events.size() + 1},
                          {"time", timeOf(event)},
                          {"action", nameOf(event.action)},
                          {"reader", event.reader},
                          {"account", event.account},
                          {"model", event.model},
                          {"to", event.to},
                          {"detail", event.detail}});
    return {{"history", events}};
}

Json describe(const Reviewed& reviewed) {
    Json readers = Json::array(), places = Json::array();
    for (const Reviewed::Shown& reading : reviewed.readings) readers.push_back(reading.event.reader);
    for (const auto& [label, drawnBy, voxel, volumeMl] : reviewed.disagreements)
        places.push_back(
            {{"label", label}, {"drawn_by", drawnBy}, {"voxel", jsonOfVoxel(voxel)}, {"volume_ml", volumeMl}});
    return {{"readers", readers}, {"pairs", jsonOfAgreement(reviewed.pairs)["cases"]}, {"disagreements", places}};
}

Json describe(const RequestDone& done) {
    Json reply{{"ok", true}, {"ms", done.milliseconds}, {"changed", done.changedVoxels}};
    if (done.prompt) reply["prompt"] = *done.prompt;
    if (done.answer) reply.update({{"answer", done.answer->number}, {"answers", orNull(done.answer->count)}});
    if (done.overlappingVoxels > 0) reply["overlapping_voxels"] = done.overlappingVoxels;
    if (done.changedShare) reply["proposal_changed"] = *done.changedShare;
    if (done.lesion) reply.update({{"max", done.lesion->maximum}, {"threshold", done.lesion->threshold}});
    if (done.marginMm) reply["margin_mm"] = *done.marginMm;
    if (const Blocked& blocked = done.blocked; blocked.voxels > 0)
        reply["blocked"] = {{"voxels", blocked.voxels},
                            {"label", blocked.label.empty() ? "background" : blocked.label},
                            {"by", blocked.byLock ? "lock" : "rule"}};
    return reply;
}

}  // namespace limn::app
