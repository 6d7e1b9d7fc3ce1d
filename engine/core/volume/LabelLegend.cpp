#include "engine/core/volume/LabelLegend.h"

#include "engine/core/json/JsonText.h"

namespace limn {

void to_json(nlohmann::ordered_json& json, const LabelLegend& legend) {
    json = {{"masks", Json::array()}, {"aliases", Json::array()}, {"removed", legend.removed}};
    for (const auto& [name, file] : legend.masks)
        json["masks"].push_back(Json::array({packText(name), packText(file)}));
    for (const auto& [name, stored, value] : legend.aliases)
        json["aliases"].push_back(Json::array({packText(name), stored, value}));
}

void from_json(const nlohmann::ordered_json& json, LabelLegend& legend) {
    legend = {.removed = json.at("removed")};
    for (const auto& mask : json.at("masks")) legend.masks.push_back({unpackText(mask.at(0)), unpackText(mask.at(1))});
    for (const auto& alias : json.at("aliases"))
        legend.aliases.push_back({unpackText(alias.at(0)), alias.at(1), alias.at(2)});
}

}  // namespace limn
