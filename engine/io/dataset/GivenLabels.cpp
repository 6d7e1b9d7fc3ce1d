#include <algorithm>
#include <format>
#include <map>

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

void useLabels(Dataset& dataset, const LabelScheme& labels) {
    const std::map<LabelValue, LabelValue> values = valuesUnder(labels, dataset);
    for (DatasetCase& item : dataset.cases) renumber(item, values, dataset.labels, labels);
    dataset.labels = labels;
}

}  // namespace limn::io
