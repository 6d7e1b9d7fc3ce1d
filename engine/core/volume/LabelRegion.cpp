#include "engine/core/volume/LabelRegion.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/volume/Scheme.h"

namespace limn {

LabelScheme labelsOfRegions(std::vector<LabelRegion> regions, const std::filesystem::path& file) {
    std::ranges::stable_sort(regions, {}, [](const LabelRegion& region) { return region.values.size(); });
    LabelScheme labels;
    for (const LabelRegion& region : regions) {
        std::vector<LabelValue> own = region.values;
        std::erase_if(own, [&](LabelValue value) { return findLabel(labels, value) != nullptr; });
        const std::string name = own.size() == region.values.size() ? region.name : "rest of " + region.name;
        bool clashes = own.empty() && region.values.size() == 1;
        for (const LabelValue value : own) {
            Label label{.name = own.size() == 1 ? name : std::format("{} {}", name, value), .value = value};
            clashes = clashes || findLabel(labels, label.name) != nullptr;
            labels.push_back(std::move(label));
        }
        if (clashes)
            throw Error(file, std::format(R"(its label {} ("{}") shares its name or value with another.)",
                                          region.values.front(), region.name));
        if (labels.size() > mostLabels) break;
    }
    std::ranges::sort(labels, {}, &Label::value);
    return labels;
}

}  // namespace limn
