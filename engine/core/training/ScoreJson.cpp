#include "engine/core/training/ScoreJson.h"

#include "engine/core/Error.h"
#include "engine/core/json/JsonText.h"

namespace limn {

void to_json(nlohmann::ordered_json& json, const CaseScore& score) {
    auto labels = nlohmann::ordered_json::array();
    for (const auto& [value, dice] : score.labels) labels.push_back({value, dice.alone, dice.clicked});
    json = {{"id", packText(score.id)}, {"truth", score.truth}, {"labels", labels}, {"absent", score.absent}};
}

void from_json(const nlohmann::ordered_json& json, CaseScore& score) {
    score = {unpackText(json.at("id")), json.at("truth")};
    for (const auto& label : json.at("labels"))
        score.labels[label.at(0).get<LabelValue>()] = {label.at(1), label.at(2)};
    json.at("absent").get_to(score.absent);
}

std::string encodeScores(const Scorecard& scores) { return nlohmann::ordered_json(scores).dump(); }

Scorecard decodeScores(const std::string& text) try {
    return nlohmann::ordered_json::parse(text).get<Scorecard>();
} catch (const nlohmann::json::exception&) {
    throw Error("The scores of a version of the model are damaged: " + text.substr(0, 200));
}

}  // namespace limn
