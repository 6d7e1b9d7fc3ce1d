#include "engine/learn/training/recipe/RecipeFile.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <set>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/core/json/Json.h"
#include "engine/learn/runtime/kernels/RegionLoss.h"

namespace limn::learn {
namespace {

std::string plain(std::string text) {
    std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
    return lowerCase(std::move(text));
}

/// One JSON object. A key that is absent leaves its setting alone, and one that nobody asks for is a fault.
class Section {
public:
    Section(const Json& object, std::string name) : object_(object), name_(std::move(name)) {
        if (!object.is_object())
            throw Error(std::format("{} must be an object in braces", name_.empty() ? "it" : name_));
    }

    const Json* find(std::string_view key) {
        asked_.emplace(key);
        const Json* found = nullptr;
        for (const auto& item : object_.items())
            if (plain(item.key()) == key) found = &item.value();
        return found != nullptr && found->is_null() ? nullptr : found;
    }

    template <class Number>
    void number(std::string_view key, Number& setting, double low, double high) {
        if (const Json* value = find(key)) setting = within<Number>(key, *value, low, high);
    }

    template <class Number, std::size_t Count>
    void numbers(std::string_view key, std::optional<std::array<Number, Count>>& setting, double low, double high) {
        const Json* value = find(key);
        if (value == nullptr) return;
        if (value->is_array() && value->size() != Count) throw fault(key, std::format("a list of {} numbers", Count));
        setting.emplace();
        for (std::size_t index = 0; index < Count; ++index)
            (*setting)[index] = within<Number>(key, value->is_array() ? (*value)[index] : *value, low, high);
    }

    void namedNumbers(std::string_view key, std::map<std::string, float>& settings, double low, double high) {
        const Json* value = find(key);
        if (value == nullptr) return;
        if (!value->is_object()) throw fault(key, "an object with a number for each name");
        for (const auto& item : value->items())
            settings[item.key()] = within<float>(std::format("{}.{}", key, item.key()), item.value(), low, high);
    }

    void text(std::string_view key, std::string& setting) {
        if (const Json* value = find(key))
            setting = value->is_string() ? value->get<std::string>() : throw fault(key, "text in quotes");
    }

    /// The setting becomes the name's place in the list.
    template <class Setting>
    void choice(std::string_view key, Setting& setting, std::span<const std::string_view> names) {
        const Json* value = find(key);
        if (value == nullptr) return;
        const auto found = std::ranges::find(names, value->is_string() ? plain(*value) : "");
        std::string listed;
        for (const std::string_view name : names) listed += std::format("{}\"{}\"", listed.empty() ? "" : ", ", name);
        if (found == names.end()) throw fault(key, "one of " + listed);
        setting = static_cast<Setting>(found - names.begin());
    }

    /// Chooses the first unless the key is given, and returns whether it is. A null part has the name `null`.
    template <class Part>
    bool part(std::string_view key, const Part*& setting, const std::vector<const Part*>& parts,
              std::string_view null = {}) {
        std::vector<std::string_view> names(parts.size());
        std::ranges::transform(parts, names.begin(),
                               [&](const Part* one) { return one == nullptr ? null : one->name; });
        std::size_t place = 0;
        choice(key, place, names);
        setting = parts[place];
        return find(key) != nullptr;
    }

    template <class Read>
    void section(std::string_view key, const Read& read) {
        if (const Json* value = find(key)) {
            Section inner(*value, std::string(key));
            read(inner);
            inner.refuseOthers();
        }
    }

    /// An object of lists of words.
    template <class Item>
    void lists(std::string_view key, std::vector<Item>& items) {
        const Json* value = find(key);
        if (value == nullptr) return;
        const auto isList = [](const Json& list) {
            return list.is_array() && !list.empty() && std::ranges::all_of(list, &Json::is_string);
        };
        if (!value->is_object() || !std::all_of(value->begin(), value->end(), isList))
            throw fault(key, "an object with a list of words for each name");
        for (const auto& item : value->items()) items.push_back({item.key(), item.value()});
    }

    void refuseOthers() const {
        for (const auto& item : object_.items())
            if (!asked_.contains(plain(item.key())))
                throw Error(std::format("\"{}\" is no key of {}", item.key(), name_.empty() ? "a recipe" : name_));
    }

private:
    [[nodiscard]] Error fault(std::string_view key, const std::string& wanted) const {
        return Error(std::format("{}{}{} must be {}", name_, name_.empty() ? "" : ".", key, wanted));
    }

    template <class Number>
    Number within(std::string_view key, const Json& value, double low, double high) const {
        const double number = value.is_number() ? value.get<double>() : std::nan("");
        if (!(number >= low && number <= high) || (std::is_integral_v<Number> && number != std::floor(number)))
            throw fault(key,
                        std::format("a {}number from {} to {}", std::is_integral_v<Number> ? "whole " : "", low, high));
        return static_cast<Number>(number);
    }

    const Json& object_;
    std::string name_;
    std::set<std::string, std::less<>> asked_;
};

template <class... Names>
constexpr auto oneOf(Names... names) {
    return std::array{std::string_view(names)...};
}

void readModelSettings(Section& keys, const ModelParts& parts, Recipe& recipe) {
    recipe.namesNetwork = keys.part("network", recipe.network, parts.networks);
    recipe.namesPrompts = keys.part("prompts", recipe.prompts, parts.promptsOrNone());
    keys.numbers("patch", recipe.patch, 8, 1024);
    keys.choice("sampling", recipe.resizes, oneOf("spacing", "resize"));
    keys.numbers("spacing_mm", recipe.spacingMm, 1e-3, 1e3);
    std::size_t intensity = 0;
    keys.choice("intensity", intensity, oneOf("auto", "per-scan", "window", "nonzero"));
    if (intensity > 0)
        recipe.intensity = std::array{Intensity::PerScan, Intensity::Window, Intensity::Nonzero}[intensity - 1];
    std::optional window = recipe.window;
    keys.numbers("window", window, -1e9, 1e9);
    recipe.window = *window;
    keys.lists("parts", recipe.regions.parts);
    keys.lists("regions", recipe.regions.regions);
}

void readOptimiser(Section& keys, Recipe& recipe) {
    keys.choice("method", recipe.method, oneOf("muon", "adam", "novograd"));
    recipe.rates = recipe.method == Method::Muon ? Rates{0.02F, 0.004F} : Rates{0, 1e-4F};
    keys.number("lr", recipe.method == Method::Muon ? recipe.rates.muon : recipe.rates.others, 1e-12, 10);
    if (recipe.method == Method::Muon) keys.number("adam_lr", recipe.rates.others, 1e-12, 10);
    if (recipe.method != Method::Adam) keys.number("decay", recipe.rates.decay, 0, 10);
    keys.number("lr_for_steps", recipe.ratesForSteps, 0, 1e9);
    keys.choice("schedule", recipe.schedule, oneOf("trapezoid", "cosine", "constant"));
    keys.number("average_steps", recipe.averageSteps, 1, 1e6);
}

void readClicks(Section& keys, const ModelParts& parts, Recipe& recipe) {
    Curriculum& c = recipe.curriculum;
    for (const auto& [key, share] : {std::pair{"automatic", &c.automatic},
                                     {"damaged", &c.damaged},
                                     {"rough", &c.rough},
                                     {"slipped", &c.slipped},
                                     {"gross", &c.gross},
                                     {"continued", &c.continued},
                                     {"forgotten", &c.forgotten}})
        keys.number(key, *share, 0, 1);
    for (const PromptEncoding* prompts : parts.prompts)
        if (prompts->inStepClicks != nullptr) keys.number(prompts->name, recipe.inStepClickChance, 0, 1);
    keys.number("emphasis", recipe.clickEmphasis, 0, 1000);
}

void readAugmentation(Section& keys, PlainAugmentation& a) {
    for (const auto& [key, setting] : {std::pair{"flip_chance", &a.flipChance},
                                       {"quarter_turn_chance", &a.quarterTurnChance},
                                       {"scale_chance", &a.scaleChance},
                                       {"scale", &a.scale},
                                       {"shift_chance", &a.shiftChance},
                                       {"shift", &a.shift}})
        keys.number(key, *setting, 0, 1);
}

void readValidation(Section& keys, Recipe& recipe) {
    keys.number("interval", recipe.validationInterval, 0, 1e6);
    keys.number("overlap", recipe.windows.overlap.emplace(usualOverlap), 0, 0.9);
    keys.choice("blend", recipe.windows.blend, oneOf("constant", "gaussian"));
    keys.choice("keep", recipe.keepsBest, oneOf("last", "best"));
}

void checkWhole(const Recipe& recipe, const ModelParts& parts) {
    if (recipe.window[0] >= recipe.window[1]) throw Error("model.window must give its lower end first");
    if (recipe.resizes && (!recipe.patch || recipe.prompts->planned)) {
        std::string unplanned;
        for (const PromptEncoding* prompts : parts.prompts)
            if (!prompts->planned) unplanned += std::format(R"("{}" or )", prompts->name);
        throw Error(std::format(R"(to resize, model.patch must be given, and model.prompts be {}"none")", unplanned));
    }
    if (!recipe.regions.regions.empty() && recipe.prompts->takesPrompts())
        throw Error(R"(with regions, model.prompts must be "none")");
    if (recipe.regions.regions.size() > RegionTerms::mostRegions)
        throw Error(std::format("there may be {} regions at most", RegionTerms::mostRegions));
    for (const RegionScheme::Union& region : recipe.regions.regions)
        for (const std::string& part : region.parts)
            if (std::ranges::count(recipe.regions.parts, part, &RegionScheme::Part::name) == 0)
                throw Error(std::format("the region {} has \"{}\", which is not among model.parts", region.name, part));
}

Recipe recipeFrom(const Json& json, std::string name, const RecipeParts& parts) {
    Recipe recipe{.name = std::move(name),
                  .network = parts.networks.front(),
                  .prompts = parts.prompts.front(),
                  .rates = {0.02F, 0.004F}};
    Section keys(json, "");
    keys.find("about");
    std::vector<const SampleGenerator*> generators = parts.generators;
    generators.insert(generators.begin(), nullptr);
    keys.part("data", recipe.generator, generators, "dataset");
    keys.namedNumbers("shares", recipe.shares, 0, 1e6);
    keys.text("licence", recipe.licence);
    keys.choice("empty_labels", recipe.emptyLabelsAreAbsent, oneOf("auto", "absent"));
    keys.number("epochs", recipe.epochs, 1, 1e6);
    keys.number("epoch_steps", recipe.epochSteps, 1, 1e6);
    keys.number("batch", recipe.batch, 1, 1024);
    if (keys.find("gpu_batch") != nullptr) keys.number("gpu_batch", recipe.gpuBatch.emplace(), 1, 1024);
    keys.section("model", [&](Section& inner) { readModelSettings(inner, parts, recipe); });
    keys.section("optimiser", [&](Section& inner) { readOptimiser(inner, recipe); });
    keys.section("clicks", [&](Section& inner) { readClicks(inner, parts, recipe); });
    keys.section("augmentation", [&](Section& inner) { readAugmentation(inner, recipe.augmentation.emplace()); });
    keys.section("validation", [&](Section& inner) { readValidation(inner, recipe); });
    keys.refuseOthers();
    checkWhole(recipe, parts);
    return recipe;
}

}  // namespace

Recipe parseRecipe(std::string_view text, const std::filesystem::path& file, const RecipeParts& parts) {
    Json json;
    try {
        json = parseJson(text, RepeatedKey::TakeLast);
    } catch (const Error& fault) {
        throw Error(file, fault.what());
    }
    try {
        return recipeFrom(json, file.filename().string(), parts);
    } catch (const Error& fault) {
        throw Error(file, std::format("is not a recipe: {}. `limn recipe` prints examples.", fault.what()));
    }
}

}  // namespace limn::learn
