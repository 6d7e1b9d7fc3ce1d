#include "engine/learn/training/recipe/Recipe.h"

#include <algorithm>
#include <cctype>
#include <format>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

constexpr int mostClassesWithShortcut = 16;

/// Lower case, with one space before each word and after the last.
std::string wordsOf(const std::string& name) {
    std::string words = " ";
    for (const unsigned char letter : name + " ")
        if (std::isalnum(letter) != 0)
            words += static_cast<char>(std::tolower(letter));
        else if (words.back() != ' ')
            words += ' ';
    return words;
}

// A long word may be only the start of one, so that "necro" finds both necrotic and necrosis.
bool mentions(const Label& label, const std::string& word) {
    std::string sought = wordsOf(word);
    if (word.size() > 4) sought.pop_back();
    return wordsOf(label.name).find(sought) != std::string::npos;
}

// Where regions overlap, the smallest wins. Each therefore paints a class that no smaller one holds.
void choosePaints(std::vector<ClassRegion>& regions) {
    for (ClassRegion& region : regions) {
        const auto own = std::ranges::find_if(region.classes, [&](int target) {
            return std::ranges::none_of(regions, [&](const ClassRegion& other) {
                return other.classes.size() < region.classes.size() && std::ranges::count(other.classes, target) > 0;
            });
        });
        region.paints = own == region.classes.end() ? region.classes.front() : *own;
    }
}

std::string unmetSetting(const Recipe& recipe, const Recipe& usual, const Model& parent) {
    const Plan& plan = parent.plan;
    // All but the network is planned anew for a model that starts from a class-agnostic one.
    if (parent.info.classAgnostic() && !parent.learnsAnyLabel())
        return recipe.network == plan.architecture.network ? "" : "model.network";
    if (recipe.generator != nullptr) return "data";
    const auto unmet = [&](auto setting, const auto& planned) {
        return recipe.*setting != usual.*setting && recipe.*setting != planned;
    };
    if (recipe.namesNetwork && unmet(&Recipe::network, plan.architecture.network)) return "model.network";
    if (recipe.namesPrompts && unmet(&Recipe::prompts, plan.architecture.prompts)) return "model.prompts";
    if (recipe.resizes && unmet(&Recipe::resizes, plan.resized)) return "model.sampling";
    if (recipe.spacingMm && unmet(&Recipe::spacingMm, plan.spacingMm)) return "model.spacing_mm";
    if (recipe.patch && recipe.patch != usual.patch && fittedPatch(*recipe.patch, plan.architecture) != plan.patch)
        return "model.patch";
    if (recipe.intensity && unmet(&Recipe::intensity, plan.intensity)) return "model.intensity";
    if (recipe.intensity == Intensity::Window &&
        unmet(&Recipe::window, std::array{plan.centre, plan.centre + plan.spread}))
        return "model.window";
    if (!recipe.regions.regions.empty() && plan.regions.empty()) return "model.regions";
    return {};
}

}  // namespace

Size3 fittedPatch(Triple wanted, const Architecture& architecture) {
    const Triple granule = architecture.granule();
    // A norm learns nothing from a single voxel, so the deepest level is left at least two across.
    const int least = architecture.network->hasNorms ? 2 : 1;
    Size3 patch;
    for (int axis = 0; axis < 3; ++axis)
        patch[axis] = granule[axis] * std::max(least, (wanted[axis] + granule[axis] / 2) / granule[axis]);
    return patch;
}

void Recipe::setRate(float rate) {
    if (method == Method::Muon)
        rates = {rate, rates.others * rate / rates.muon, rates.decay};
    else
        rates.others = rate;
    ratesForSteps = 0;
}

Recipe Recipe::on(const Device& device) const {
    Recipe there = *this;
    if (device.isCuda()) there.batch = gpuBatch.value_or(batch);
    return there;
}

std::vector<ClassRegion> regionsOf(const RegionScheme& scheme, const LabelScheme& labels) {
    std::map<std::string, std::vector<int>> classesOf;
    std::string known, example;
    for (int target = 1; target <= std::ssize(labels); ++target) {
        const auto part = std::ranges::find_if(scheme.parts, [&](const RegionScheme::Part& candidate) {
            return std::ranges::any_of(candidate.words,
                                       [&](const auto& word) { return mentions(labels[target - 1], word); });
        });
        if (part != scheme.parts.end()) classesOf[part->name].push_back(target);
        known += std::format("{}\"{}\"", target > 1 ? ", " : "", labels[target - 1].name);
    }
    for (const RegionScheme::Part& part : scheme.parts)
        example += (example.empty() ? "" : ",") + part.words.front() + "=N";

    std::vector<ClassRegion> regions;
    for (const RegionScheme::Union& wanted : scheme.regions) {
        ClassRegion& region = regions.emplace_back(wanted.name);
        for (const std::string& part : wanted.parts) {
            if (!classesOf.contains(part))
                throw Error(std::format(
                    "The region {} needs a label for \"{}\", and the labels are {}. Their values cannot tell, since "
                    "datasets number them differently. Name them with --labels {}.",
                    wanted.name, part, known, example));
            region.classes.insert(region.classes.end(), classesOf[part].begin(), classesOf[part].end());
        }
    }
    choosePaints(regions);
    return regions;
}

void requireFit(const Recipe& recipe, const Recipe& usual, const Model& parent, const std::filesystem::path& file) {
    if (const std::string key = unmetSetting(recipe, usual, parent); !key.empty())
        throw Error(file,
                    std::format("keeps its own network and preprocessing, so the {} of the recipe {} cannot apply. "
                                "Leave that or --recipe out, or train a new model.",
                                key, recipe.name));
}

void applyRecipe(const Recipe& recipe, const LabelScheme& labels, Plan& plan) {
    Architecture& architecture = plan.architecture;
    architecture = stockArchitecture(architecture, *recipe.network);
    architecture.prompts = recipe.prompts;
    plan.regions = regionsOf(recipe.regions, labels);
    architecture.regions = static_cast<int>(plan.regions.size());
    architecture.backgroundChannel = recipe.prompts->backgroundLast ? architecture.classes - 1 : 0;

    architecture.shortcut = !recipe.prompts->takesPrompts() || architecture.classes <= mostClassesWithShortcut;
    if (!recipe.prompts->planned) plan.mostPieces.clear();

    plan.resized = recipe.resizes;
    if (recipe.resizes) plan.spacingMm = {1, 1, 1};
    plan.intensity = recipe.intensity.value_or(plan.intensity);
    if (plan.intensity == Intensity::Window) {
        plan.centre = recipe.window[0];
        plan.spread = recipe.window[1] - recipe.window[0];
    }
    plan.patch = fittedPatch({plan.patch.x, plan.patch.y, plan.patch.z}, architecture);
}

}  // namespace limn::learn
