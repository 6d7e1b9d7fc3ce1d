#include "engine/core/training/TrainingJson.h"

#include <algorithm>
#include <limits>

#include "engine/core/Error.h"
#include "engine/core/json/Json.h"

namespace limn {
namespace {

constexpr std::array tiers{std::pair("device", &CacheUse::device), std::pair("pinned", &CacheUse::pinned),
                           std::pair("disk", &CacheUse::disk)};

Json packCache(const CacheUse& cache) {
    Json json;
    for (const auto& [name, tier] : tiers)
        json[name] = {{"cases", (cache.*tier).cases}, {"bytes", (cache.*tier).bytes}};
    if (cache.hitRate) json["hit_rate"] = *cache.hitRate;
    return json;
}

CacheUse unpackCache(const Json& json) {
    CacheUse cache{.hitRate = unpackNumber(json, "hit_rate")};
    for (const auto& [name, tier] : tiers) cache.*tier = {json.at(name).at("cases"), json.at(name).at("bytes")};
    return cache;
}

Work unpackWork(const Json& json) {
    const auto stage = std::ranges::find(stageNames, json.at("stage").get<std::string>()) - stageNames.begin();
    return {json.at("name"), stage < std::ssize(stageNames) ? static_cast<Stage>(stage) : Stage::Wait, json.at("where"),
            json.at("seconds")};
}

}  // namespace

Json packEpoch(const EpochReport& report) {
    Json json{{"event", "epoch"},          {"epoch", report.epoch},     {"steps", report.steps},
              {"samples", report.samples}, {"seconds", report.seconds}, {"loss", report.loss}};
    if (report.dice) json["dice"] = *report.dice;
    for (std::size_t stage = 0; stage < stageNames.size(); ++stage)
        json["stages"][stageNames[stage]] = report.stageSeconds[stage];
    for (const Work& work : report.work)
        json["work"].push_back({{"name", work.name},
                                {"stage", stageNames[static_cast<std::size_t>(work.stage)]},
                                {"where", work.where},
                                {"seconds", work.seconds}});
    json["cache"] = packCache(report.cache);
    if (const auto& cpu = report.cpu)
        json["cpu"] = {{"cores", cpu->cores},
                       {"threads", cpu->threads},
                       {"own", cpu->own},
                       {"others", cpu->others},
                       {"other_runs", cpu->otherRuns}};
    if (!report.bottleneck.empty()) json["verdict"] = packText(report.bottleneck);
    for (const CaseDice& item : report.worst) json["worst"].push_back({{"id", packText(item.id)}, {"dice", item.dice}});
    return json;
}

EpochReport unpackEpoch(const Json& json) {
    EpochReport report{.epoch = json.at("epoch").get<int>(),
                       .steps = json.at("steps").get<std::int64_t>(),
                       .samples = json.at("samples").get<std::int64_t>(),
                       .seconds = json.at("seconds").get<double>(),
                       .loss = unpackNumber(json, "loss").value_or(std::numeric_limits<double>::quiet_NaN()),
                       .dice = unpackNumber(json, "dice"),
                       .bottleneck = unpackText(json.value("verdict", Json("")))};
    for (std::size_t stage = 0; stage < stageNames.size(); ++stage)
        report.stageSeconds[stage] = json.at("stages").value(stageNames[stage], 0.0);
    for (const Json& work : json.value("work", Json::array())) report.work.push_back(unpackWork(work));
    for (const Json& item : json.value("worst", Json::array()))
        report.worst.push_back({unpackText(item.at("id")), item.at("dice")});
    if (json.contains("cache")) report.cache = unpackCache(json["cache"]);
    if (json.contains("cpu")) {
        const Json& cpu = json["cpu"];
        report.cpu = {cpu.at("cores"), cpu.at("threads"), cpu.at("own"), cpu.at("others"), cpu.at("other_runs")};
    }
    return report;
}

void to_json(Json& json, const CaseScore& score) {
    Json labels = Json::array();
    for (const auto& [value, dice] : score.labels) labels.push_back({value, dice.alone, dice.clicked});
    json = {{"id", packText(score.id)}, {"truth", score.truth}, {"labels", labels}, {"absent", score.absent}};
    if (!score.accepted.empty()) json["accepted"] = score.accepted;
}

void from_json(const Json& json, CaseScore& score) {
    score = {unpackText(json.at("id")), json.at("truth")};
    for (const auto& label : json.at("labels"))
        score.labels[label.at(0).get<LabelValue>()] = {label.at(1), label.at(2)};
    json.at("absent").get_to(score.absent);
    if (json.contains("accepted")) json["accepted"].get_to(score.accepted);
}

std::string encodeScores(const Scorecard& scores) { return Json(scores).dump(); }

Scorecard decodeScores(const std::string& text) try {
    return Json::parse(text).get<Scorecard>();
} catch (const Json::exception&) {
    throw Error("The scores of a version of the model are damaged: " + text.substr(0, 200));
}

}  // namespace limn
