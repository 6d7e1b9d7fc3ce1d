#include "engine/io/dataset/ListedLabels.h"

#include <algorithm>
#include <format>
#include <map>
#include <utility>

#include "engine/core/volume/Scheme.h"
#include "engine/core/volume/Segments.h"
#include "engine/io/dataset/Dataset.h"
#include "engine/io/segmentation/OwnNames.h"

namespace limn::io {
namespace {

bool namesNoLabels(const DatasetCase& item) try {
    return !item.label.empty() && item.legend.masks.empty() && ownNamesOf(item.label).empty();
} catch (const Error&) {
    return false;  // Whoever reads this case reports it.
}

/// The new value of each of the dataset's labels that stays: by its name or, under a new name, by its value.
std::map<LabelValue, LabelValue> valuesUnder(const LabelScheme& given, const Dataset& dataset) {
    std::map<LabelValue, LabelValue> values;
    for (const Label& label : given) {
        const Label *namesake = findLabel(dataset.labels, label.name), *holder = findLabel(dataset.labels, label.value);
        if (namesake != nullptr && holder != nullptr && namesake != holder &&
            std::ranges::any_of(dataset.cases, namesNoLabels))
            throw Error(dataset.folder,
                        std::format(R"(has "{0}" as {1}, and its {2} is "{3}". Ask for {0}={1}, or correct its table.)",
                                    namesake->name, namesake->value, holder->value, holder->name));
        if (namesake != nullptr)
            values[namesake->value] = label.value;
        else if (holder != nullptr)
            values.emplace(holder->value, label.value);
    }
    return values;
}

void renumber(DatasetCase& item, const std::map<LabelValue, LabelValue>& values, const LabelScheme& before,
              const LabelScheme& given) {
    const auto isDropped = [&](LabelValue value) { return !values.contains(value); };
    const auto isGiven = [&](LabelValue value) { return findLabel(given, value) != nullptr; };
    std::erase_if(item.absentIfEmpty, isDropped);
    for (LabelValue& value : item.absentIfEmpty) value = values.at(value);

    std::vector<LabelAlias>& aliases = item.legend.aliases;
    std::erase_if(aliases, [&](const LabelAlias& one) {
        return one.value == 0 ? isGiven(one.stored) : !one.name.empty() && isDropped(one.value);
    });
    for (LabelAlias& alias : aliases)
        if (!isDropped(alias.value)) alias.value = values.at(alias.value);
    for (const Label& label : before) {
        if (isDropped(label.value)) {
            item.legend.removed.push_back(label.value);
            continue;
        }
        const LabelValue now = values.at(label.value);
        aliases.push_back({label.name, 0, now});
        if (now != label.value) aliases.insert(aliases.end(), {{{}, label.value, now}, {{}, now, now}});
    }
    std::erase_if(item.legend.removed, isGiven);
}

}  // namespace

LabelLister::LabelLister(Dataset& dataset, StudyLabels study, const std::filesystem::path& tableFile)
    : dataset_(dataset), study_(std::move(study)) {
    const LabelScheme table = dataset.labels;
    if (!study_.labels.empty() || !study_.removed.empty()) dataset.labels = study_.labels;
    dataset.listedLabels.clear();
    for (const Label& named : table)
        if (!valueOf(named)) settleNewName(named, table, tableFile);

    const std::vector<LabelAlias> aliases = list(table);
    for (const auto& [name, stored, value] : aliases) {
        table_.push_back({name, value});
        if (stored != value) aliasesOfTable_.push_back({{}, stored, value});
    }
    if (study_.listed.empty() && !aliasesOfTable_.empty())
        dataset.faults.emplace_back(
            tableFile,
            "numbers its labels otherwise than the study. The dataset's files keep the names that it gives them.");
    for (LabelRegion& region : dataset.regions)
        for (LabelValue& value : region.values)
            if (const auto alias = std::ranges::find(aliases, value, &LabelAlias::stored); alias != aliases.end())
                value = alias->value;
    // Opening a case gives a stray value a label, but that does not say what it is.
    for (const Label& label : dataset.labels)
        if (!table.empty() && isUnnamed(label) && findLabel(table, label.value) == nullptr)
            aliasesOfTable_.push_back({{}, label.value, 0});
}

// The table has been edited, or the study has renamed the label and has no record of the table.
void LabelLister::settleNewName(const Label& named, const LabelScheme& table, const std::filesystem::path& tableFile) {
    const auto holder = std::ranges::find(dataset_.labels, named.value, &Label::value);
    if (holder == dataset_.labels.end() && study_.listed.empty() && isRemoved(named.value))
        dataset_.listedLabels.push_back(named);
    if (holder == dataset_.labels.end() || findLabel(table, holder->name) != nullptr) return;
    const Label* before = findLabel(study_.listed, named.value);
    if (before != nullptr && findLabel(table, before->name) != nullptr) return;

    const auto fault = [&](std::string_view outcome) {
        dataset_.faults.emplace_back(tableFile, std::format(R"(calls the value {} "{}", where the study has "{}". {})",
                                                            named.value, named.name, holder->name, outcome));
    };
    if (isUnnamed(*holder) || (before != nullptr && !study_.hasWork)) {
        holder->name = named.name;
    } else if (study_.listed.empty()) {
        fault("Limn takes them to be one label, renamed in the study.");
        dataset_.listedLabels.push_back(named);
    } else if (before != nullptr) {
        fault("The dataset's files take the new name. What was drawn in Limn keeps its own.");
    }
}

bool LabelLister::isRemoved(LabelValue value) const { return std::ranges::count(study_.removed, value) > 0; }

bool LabelLister::knows(const std::string& name) const { return valueOf({name}).has_value(); }

std::optional<LabelValue> LabelLister::valueOf(const Label& named) const {
    if (const Label* listed = findLabel(dataset_.listedLabels, named.name)) return listed->value;
    const Label *namesake = findLabel(dataset_.labels, named.name), *before = findLabel(study_.listed, named.name);
    if (namesake != nullptr && (namesake->value == named.value || before == nullptr || isRemoved(before->value)))
        return namesake->value;
    if (before != nullptr && (findLabel(dataset_.labels, before->value) != nullptr || isRemoved(before->value)))
        return before->value;
    return namesake == nullptr ? std::nullopt : std::optional(namesake->value);
}

std::vector<LabelAlias> LabelLister::list(const LabelScheme& names) {
    LabelScheme fresh = names;
    std::erase_if(fresh, [&](const Label& named) { return valueOf(named).has_value(); });
    add(fresh);
    std::vector<LabelAlias> aliases;
    for (const Label& named : names) {
        const std::optional<LabelValue> value = valueOf(named);
        if (!value) continue;  // The background, or what is ignored.
        aliases.push_back({named.name, named.value, *value});
        if (findLabel(dataset_.listedLabels, named.name) == nullptr)
            dataset_.listedLabels.push_back({named.name, *value});
    }
    return aliases;
}

void LabelLister::add(const LabelScheme& names) {
    const auto isKnown = [&](const Label& named) { return findLabel(dataset_.labels, named.name) != nullptr; };
    if (std::ranges::all_of(names, isKnown)) return;
    LabelScheme taken = dataset_.labels;
    const auto reserve = [&](LabelValue value, const std::string& name) {
        if (findLabel(taken, value) == nullptr) taken.push_back({name, value, {1, 1, 1}});
    };
    if (dataset_.ignored) reserve(*dataset_.ignored, ignoreName);
    for (const LabelValue value : study_.removed) reserve(value, placeholderName(value));
    const auto first = std::ssize(dataset_.labels), last = std::ssize(taken);
    dataset_.labels = withNames(std::move(taken), names);
    dataset_.labels.erase(dataset_.labels.begin() + first, dataset_.labels.begin() + last);
}

void useLabels(Dataset& dataset, const LabelScheme& labels) {
    const std::map<LabelValue, LabelValue> values = valuesUnder(labels, dataset);
    for (DatasetCase& item : dataset.cases) renumber(item, values, dataset.labels, labels);
    dataset.labels = labels;
}

}  // namespace limn::io
