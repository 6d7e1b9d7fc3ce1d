#include "engine/core/learning/TrainerProtocol.h"

#include <algorithm>

#include "engine/core/Error.h"
#include "engine/core/Overloaded.h"
#include "engine/core/json/JsonText.h"
#include "engine/core/training/EpochJson.h"

namespace limn {
namespace {

using Json = nlohmann::ordered_json;

template <class Item, class Pack>
Json packAll(const std::vector<Item>& items, const Pack& pack) {
    Json list = Json::array();
    for (const Item& item : items) list.push_back(pack(item));
    return list;
}

template <class Unpack>
auto unpackAll(const Json& list, const Unpack& unpack) {
    std::vector<decltype(unpack(list))> items;
    for (const Json& item : list) items.push_back(unpack(item));
    return items;
}

Json packCase(const TrainingCase& item) {
    return {
        {"order", "case"},
        {"id", packText(item.id)},
        {"image", packText(item.image.string())},
        {"label", packText(item.label.string())},
        {"validation", item.validation},
        {"absent_if_empty", item.absentIfEmpty},
        {"more_channels", packAll(item.moreChannels, [](const std::filesystem::path& file) { return packText(file); })},
        {"ignored", item.ignored ? Json(*item.ignored) : Json()},
        {"legend", item.legend}};
}

TrainingCase unpackCase(const Json& json) {
    return {.id = unpackText(json.at("id")),
            .image = unpackText(json.at("image")),
            .label = unpackText(json.at("label")),
            .validation = json.at("validation").get<bool>(),
            .absentIfEmpty = json.at("absent_if_empty"),
            .moreChannels = unpackAll(json.value("more_channels", Json::array()),
                                      [](const Json& file) { return std::filesystem::path(unpackText(file)); }),
            .ignored = unpackNumber(json, "ignored"),
            .legend = json.value("legend", LabelLegend())};
}

Json packLabel(const Label& label) {
    return {{"name", packText(label.name)}, {"value", label.value}, {"colour", label.colour}};
}

Label unpackLabel(const Json& json) {
    return {unpackText(json.at("name")), json.at("value"), json.at("colour").get<std::array<std::uint8_t, 3>>()};
}

Json packScore(const CaseScore& score) {
    Json labels = Json::array();
    for (const auto& [value, dice] : score.labels) labels.push_back({value, dice.alone, dice.clicked});
    return {{"id", packText(score.id)}, {"truth", score.truth}, {"labels", labels}, {"absent", score.absent}};
}

CaseScore unpackScore(const Json& json) {
    CaseScore score{unpackText(json.at("id")), json.at("truth")};
    for (const Json& label : json.at("labels"))
        score.labels[label.at(0).get<LabelValue>()] = {label.at(1), label.at(2)};
    json.at("absent").get_to(score.absent);
    return score;
}

Json packVersion(const ModelVersion& version) {
    Json json{{"event", "version"},
              {"id", version.id},
              {"file", packText(version.file.string())},
              {"steps", version.steps},
              {"promoted", version.promoted},
              {"provisional", version.provisional},
              {"reason", packText(version.reason)},
              {"training_cases", version.trainingCases},
              {"scores", packAll(version.scores, packScore)},
              {"bytes", version.bytes},
              {"fallen_label", version.fallenLabel}};
    if (version.dice) json["dice"] = *version.dice;
    return json;
}

ModelVersion unpackVersion(const Json& json) {
    return {.id = json.at("id").get<int>(),
            .file = unpackText(json.at("file")),
            .steps = json.at("steps").get<std::int64_t>(),
            .dice = unpackNumber(json, "dice"),
            .promoted = json.value("promoted", false),
            .provisional = json.value("provisional", false),
            .reason = unpackText(json.value("reason", Json(""))),
            .trainingCases = json.value("training_cases", 0),
            .scores = unpackAll(json.value("scores", Json::array()), unpackScore),
            .bytes = json.value("bytes", std::uint64_t{0}),
            .fallenLabel = json.value("fallen_label", LabelValue{0})};
}

Json packStart(const StartTraining& start) {
    return {{"order", "start"},
            {"labels", packAll(start.labels, packLabel)},
            {"cases", packAll(start.cases, packCase)},
            {"version_folder", packText(start.versionFolder.string())},
            {"first_version", start.firstVersion},
            {"start_from", packText(start.startFrom.string())},
            {"promoted", packAll(start.promoted, packVersion)},
            {"thrift", start.thrift},
            {"avoids_gpu", start.avoidsGpu}};
}

StartTraining unpackStart(const Json& json) {
    return {unpackAll(json.at("labels"), unpackLabel),
            unpackAll(json.at("cases"), unpackCase),
            unpackText(json.at("version_folder")),
            json.at("first_version").get<int>(),
            unpackText(json.at("start_from")),
            unpackAll(json.at("promoted"), unpackVersion),
            json.at("thrift").get<int>(),
            json.value("avoids_gpu", false)};
}

Json packHeartbeat(const Heartbeat& beat) {
    return {{"event", "heartbeat"},
            {"stage", beat.stage},
            {"case", packText(beat.caseId)},
            {"stalled", beat.stalledSeconds}};
}

Heartbeat unpackHeartbeat(const Json& json) {
    return {std::min(json.at("stage").get<Stage>(), Stage::Save), unpackText(json.at("case")), json.at("stalled")};
}

/// Gives the parsed line to `unpack`, which returns nothing for what it does not know.
template <class Unpack>
auto decode(std::string_view line, const Unpack& unpack) {
    const auto stray = [&] {
        return Error("This line is not part of the trainer's protocol: " + std::string(line.substr(0, 200)));
    };
    try {
        auto known = unpack(Json::parse(line));
        if (!known) throw stray();
        return std::move(*known);
    } catch (const Json::exception&) {
        throw stray();
    }
}

}  // namespace

std::string encodeOrder(const TrainerOrder& order) {
    const Overloaded pack{
        [](const StartTraining& start) { return packStart(start); },
        [](const RankCases& rank) {
            return Json{{"order", "rank"}, {"model", packText(rank.model)}, {"cases", packAll(rank.cases, packCase)}};
        },
        [](const TrainingCase& item) { return packCase(item); }};
    return std::visit(pack, order).dump();
}

std::string encodeNews(const TrainerNews& news) {
    const Overloaded pack{
        [](const EpochReport& report) { return packEpoch(report); },
        [](const ModelVersion& version) { return packVersion(version); },
        [](const CaseRanked& item) {
            return Json{{"event", "ranked"}, {"id", packText(item.id)}, {"doubt", item.doubt}};
        },
        [](const Heartbeat& beat) { return packHeartbeat(beat); },
        [](const TrainerWarning& warning) {
            return Json{{"event", "warning"}, {"message", packText(warning.message)}};
        },
        [](const TrainerDone& done) { return Json{{"event", "done"}, {"orders", done.orders}}; },
        [](const TrainerFailure& failure) {
            return Json{{"event", "failure"}, {"message", packText(failure.message)}, {"cause", failure.cause}};
        }};
    return std::visit(pack, news).dump();
}

TrainerOrder decodeOrder(std::string_view line) {
    return decode(line, [](const Json& json) -> std::optional<TrainerOrder> {
        const Json& order = json.at("order");
        if (order == "start") return unpackStart(json);
        if (order == "rank") return RankCases{unpackText(json.at("model")), unpackAll(json.at("cases"), unpackCase)};
        if (order == "case") return unpackCase(json);
        return std::nullopt;
    });
}

TrainerNews decodeNews(std::string_view line) {
    return decode(line, [](const Json& json) -> std::optional<TrainerNews> {
        const Json& event = json.at("event");
        if (event == "epoch") return unpackEpoch(json);
        if (event == "version") return unpackVersion(json);
        if (event == "ranked") return CaseRanked{unpackText(json.at("id")), json.at("doubt")};
        if (event == "heartbeat") return unpackHeartbeat(json);
        if (event == "warning") return TrainerWarning{unpackText(json.at("message"))};
        if (event == "done") return TrainerDone{json.at("orders").get<std::size_t>()};
        if (event == "failure")
            return TrainerFailure{unpackText(json.at("message")), json.value("cause", TrainerFailure::Cause::Input)};
        return std::nullopt;
    });
}

std::string encodeScores(const Scorecard& scores) { return packAll(scores, packScore).dump(); }

Scorecard decodeScores(std::string_view text) {
    return decode(text, [](const Json& json) { return std::optional(unpackAll(json, unpackScore)); });
}

}  // namespace limn
