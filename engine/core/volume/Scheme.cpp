#include "engine/core/volume/Scheme.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/Text.h"

namespace limn {
namespace {

using Colour = std::array<std::uint8_t, 3>;

// Saturated and light, to stand out on grey, and ordered so that neighbours differ most.
constexpr std::array<Colour, 12> palette{{{255, 196, 48},
                                          {64, 180, 255},
                                          {255, 96, 144},
                                          {88, 216, 120},
                                          {184, 128, 255},
                                          {255, 136, 56},
                                          {48, 220, 208},
                                          {200, 228, 72},
                                          {240, 120, 232},
                                          {120, 140, 255},
                                          {255, 176, 152},
                                          {168, 224, 255}}};

// Looked for within a name, in this order: a "liver tumour" is a tumour.
constexpr std::array<std::pair<std::string_view, Colour>, 19> customary{{{"tumo", {255, 224, 64}},
                                                                         {"lesion", {255, 224, 64}},
                                                                         {"aorta", {244, 60, 60}},
                                                                         {"arter", {244, 60, 60}},
                                                                         {"vein", {72, 132, 255}},
                                                                         {"vena", {72, 132, 255}},
                                                                         {"liver", {228, 120, 88}},
                                                                         {"spleen", {176, 120, 232}},
                                                                         {"kidney", {64, 200, 184}},
                                                                         {"gall", {112, 208, 88}},
                                                                         {"bladder", {228, 196, 96}},
                                                                         {"pancreas", {252, 176, 88}},
                                                                         {"stomach", {244, 144, 184}},
                                                                         {"lung", {132, 196, 248}},
                                                                         {"heart", {224, 88, 112}},
                                                                         {"bone", {240, 224, 176}},
                                                                         {"vertebra", {240, 224, 176}},
                                                                         {"spine", {240, 224, 176}},
                                                                         {"muscle", {200, 104, 104}}}};

Colour colourFor(const std::string& name, const LabelScheme& scheme) {
    const auto uses = [&](const Colour& colour) { return std::ranges::count(scheme, colour, &Label::colour); };
    for (const auto& [word, colour] : customary)
        if (lowerCase(name).find(word) != std::string::npos && uses(colour) == 0) return colour;
    return std::ranges::min(palette, {}, uses);
}

std::string inQuotes(std::string_view name) { return '"' + std::string(name) + '"'; }

std::string requireName(const std::string& name) {
    if (nameKey(name).empty()) throw Error("A label needs a name.");
    return trimmed(name);
}

void add(LabelScheme& scheme, const Label& label) {
    if (label.value == 0)
        throw Error("The label " + inQuotes(label.name) + " cannot have the value 0, which is the background.");
    if (const Label* namesake = findLabel(scheme, label.name)) {
        if (namesake->value != label.value)
            throw Error("The label " + inQuotes(namesake->name) + " has the value " + std::to_string(namesake->value) +
                        ", and cannot also have " + std::to_string(label.value) + ".");
        takeWhatIsMissing(scheme[namesake - scheme.data()], label);
        return;
    }
    const auto holder = std::ranges::find(scheme, label.value, &Label::value);
    if (holder == scheme.end()) {
        scheme.push_back(label);
    } else if (isUnnamed(*holder)) {
        holder->name = label.name;
        holder->colour = label.colour;
        takeWhatIsMissing(*holder, label);
    } else {
        throw Error("The labels " + inQuotes(holder->name) + " and " + inQuotes(label.name) +
                    " cannot share the value " + std::to_string(label.value) + ".");
    }
    if (scheme.size() > mostLabels) throw Error("There can be at most " + std::to_string(mostLabels) + " labels.");
}

}  // namespace

std::string placeholderName(LabelValue value) { return "label " + std::to_string(value); }

bool isUnnamed(const Label& label) { return label.name == placeholderName(label.value); }

void takeWhatIsMissing(Label& label, const Label& from) {
    if (label.terminology.empty()) label.terminology = from.terminology;
    if (label.roiType.empty()) label.roiType = from.roiType;
    label.overlaps |= from.overlaps;
}

LabelScheme withOverlapping(LabelScheme scheme, const std::vector<LabelValue>& values) {
    for (Label& label : scheme) label.overlaps |= std::ranges::count(values, label.value) > 0;
    return scheme;
}

LabelScheme learnedAmong(LabelScheme scheme) {
    std::erase_if(scheme, [](const Label& label) { return label.derivation.has_value(); });
    return scheme;
}

std::string quotedNames(const std::vector<LabelValue>& values, const LabelScheme& scheme) {
    std::string names;
    for (const LabelValue& value : values) {
        const Label* label = findLabel(scheme, value);
        if (!names.empty()) names += &value == &values.back() ? " and " : ", ";
        names += inQuotes(label != nullptr ? label->name : placeholderName(value));
    }
    return names;
}

LabelScheme withLabels(LabelScheme scheme, const LabelScheme& table) {
    for (Label label : table) {
        label.name = requireName(label.name);
        if (!sameName(label.name, "background")) add(scheme, label);
    }
    for (Label& label : scheme)
        if (label.colour == Colour{}) label.colour = colourFor(label.name, scheme);
    return scheme;
}

LabelScheme withNewLabel(const LabelScheme& scheme, const std::string& name) {
    if (sameName(requireName(name), "background")) throw Error("The background is not a label. Choose another name.");
    if (const Label* namesake = findLabel(scheme, requireName(name)))
        throw Error("There is already a label " + inQuotes(namesake->name) + ".");
    LabelValue value = scheme.empty() ? 0 : std::ranges::max(scheme, {}, &Label::value).value;
    if (value == std::numeric_limits<LabelValue>::max()) value = 0;
    while (findLabel(scheme, ++value) != nullptr) {
    }
    return withLabels(scheme, {{.name = name, .value = value}});
}

LabelScheme withValues(const LabelScheme& scheme, const std::vector<LabelValue>& values) {
    LabelScheme unnamed;
    for (const LabelValue value : values) {
        if (findLabel(scheme, value) != nullptr) continue;
        std::string name = placeholderName(value);
        while (findLabel(scheme, name) != nullptr) name += '+';
        unnamed.push_back({.name = name, .value = value});
    }
    return withLabels(scheme, unnamed);
}

LabelScheme namedAsIn(LabelScheme labels, const LabelScheme& model) {
    const bool noneIsNamed = std::ranges::all_of(labels, isUnnamed);
    for (Label& label : labels) {
        const Label* known = findLabel(model, label.value);
        if (known != nullptr && (noneIsNamed || isUnnamed(*known)) && findLabel(model, label.name) == nullptr &&
            findLabel(labels, known->name) == nullptr)
            label.name = known->name;
    }
    return labels;
}

std::string noticeOfMatchesByValue(const LabelScheme& labels, const LabelScheme& model) {
    const LabelScheme named = namedAsIn(labels, model);
    std::string pairs;
    for (std::size_t index = 0; index < labels.size(); ++index)
        if (named[index].name != labels[index].name)
            pairs += (pairs.empty() ? "" : ", ") + inQuotes(labels[index].name) + " is the model's " +
                     inQuotes(named[index].name);
    return pairs.empty() ? pairs : "Unnamed labels are matched by value: " + pairs + ".";
}

bool sameForTraining(const LabelScheme& a, const LabelScheme& b) {
    return std::ranges::equal(learnedAmong(a), learnedAmong(b),
                              [](const Label& x, const Label& y) { return x.name == y.name && x.value == y.value; });
}

const Label& requireLabel(const LabelScheme& scheme, std::string_view name) {
    if (const Label* label = findLabel(scheme, name)) return *label;
    constexpr std::size_t mostListed = 12;
    std::string known = scheme.empty() ? "There are none yet" : "The labels are ";
    for (std::size_t index = 0; index < std::min(scheme.size(), mostListed); ++index)
        known += (index == 0 ? "" : ", ") + inQuotes(scheme[index].name);
    throw Error("There is no label " + inQuotes(name) + ". " + known +
                (scheme.size() > mostListed ? " and more." : "."));
}

}  // namespace limn
