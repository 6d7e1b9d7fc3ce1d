#include "engine/learn/families/monai/exchange/BundleConfig.h"

#include <algorithm>
#include <regex>
#include <sstream>

#include "engine/core/Error.h"
#include "engine/core/volume/NameKey.h"

namespace limn::learn {
namespace {

BundleConfig::Component componentOf(const Json& settings) {
    const std::string target = settings.at("_target_");
    return {target.starts_with("monai.") ? target.substr(target.rfind('.') + 1) : target, &settings};
}

bool undoesOthers(const BundleConfig::Component& component) { return component.name.starts_with("Invert"); }

}  // namespace

BundleConfig::BundleConfig(const Json& root) : root_(root) {
    if (!root.is_object()) throw Error("holds no settings by name, as a bundle's configuration does.");
    findComponents(root);
}

const Json* BundleConfig::referredTo(std::string text) const {
    std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
    if (text.starts_with('$')) text.erase(0, 1);
    if (!text.starts_with('@') && !text.starts_with('%')) return nullptr;
    static const std::regex separator("#|::");
    const Json::json_pointer path('/' + std::regex_replace(text.substr(1), separator, "/"));
    return root_.contains(path) ? &root_[path] : nullptr;
}

const Json& BundleConfig::followed(const Json& value) const {
    const Json* found = &value;
    for (int hops = 0; hops < 8 && found->is_string(); ++hops)
        if (const Json* target = referredTo(*found)) found = target;
    return *found;
}

const Json& BundleConfig::field(const Json& object, const std::string& key) const {
    static const Json nothing;
    return object.contains(key) ? followed(object[key]) : nothing;
}

bool BundleConfig::isDisabled(const Json& component) const {
    const Json& disabled = field(component, "_disabled_");
    return disabled == true || (disabled.is_string() && sameName(disabled.get<std::string>(), "true"));
}

void BundleConfig::findComponents(const Json& value) {
    if (!value.is_structured() || isDisabled(value)) return;
    if (value.contains("_target_")) components_.push_back(componentOf(value));
    for (const Json& inner : value) findComponents(inner);
}

std::vector<const Json*> BundleConfig::sectionsNamed(const std::string& prefix) const {
    const std::regex named(prefix + ".*(process|trans).*");
    std::vector<std::string> keys;
    std::string texts;
    for (const auto& item : root_.items())
        if (std::regex_match(item.key().substr(0, 100), named) &&
            (item.value().is_structured() || item.value().is_string())) {
            keys.push_back(item.key());
            texts += dumpJson(item.value());
        }
    std::vector<const Json*> sections;
    for (const std::string& key : keys)
        if (std::ranges::none_of(std::string_view("\" +#:"), [&](char next) {
                return texts.find('@' + key + next) != std::string::npos ||
                       texts.find('%' + key + next) != std::string::npos;
            }))
            sections.push_back(&root_[key]);
    return sections;
}

std::vector<BundleConfig::Component> BundleConfig::stepsOf(std::vector<const Json*> sections) const {
    constexpr int mostVisits = 10'000;
    std::vector<Component> steps;
    std::ranges::reverse(sections);
    for (int visits = 0; !sections.empty(); ++visits) {
        if (visits > mostVisits) throw Error("has transforms that refer to themselves, or far too many.");
        const Json& value = *sections.back();
        sections.pop_back();
        std::vector<const Json*> parts;
        if (value.is_array()) {
            for (const Json& part : value) parts.push_back(&part);
        } else if (value.is_string()) {
            std::istringstream sum(value.get<std::string>());
            for (std::string term; std::getline(sum, term, '+');) parts.push_back(referredTo(term));
            if (std::ranges::count(parts, nullptr) > 0)
                throw Error("makes transforms by the Python " + value.dump() + ", which Limn cannot apply.");
        } else if (!value.is_null() && !isDisabled(value)) {
            if (Component step = componentOf(value); step.name == "Compose")
                parts.push_back(&field(value, "transforms"));
            else
                steps.push_back(std::move(step));
        }
        sections.insert(sections.end(), parts.rbegin(), parts.rend());
    }
    return steps;
}

// What a dataset applies is certain. Failing that, a section's name tells, or what Invertd is to undo.
std::vector<BundleConfig::Component> BundleConfig::preprocessing() const {
    const auto transformOf = [&](bool undoing) -> std::vector<const Json*> {
        for (const Component& component : components_)
            if (component.settings->contains("transform") && undoesOthers(component) == undoing)
                return {&component.settings->at("transform")};
        return {};
    };
    std::vector<const Json*> sections = transformOf(false);
    if (sections.empty()) sections = sectionsNamed("pre");
    return stepsOf(sections.empty() ? transformOf(true) : sections);
}

std::vector<BundleConfig::Component> BundleConfig::postprocessing() const {
    for (const Component& component : components_)
        if (component.settings->contains("postprocessing")) return stepsOf({&component.settings->at("postprocessing")});
    return stepsOf(sectionsNamed("post"));
}

}  // namespace limn::learn
