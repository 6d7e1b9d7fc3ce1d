#include "engine/core/volume/Label.h"

#include <algorithm>

namespace limn {

// A stored scheme may hold two spellings of one name, and each must still find itself.
const Label* findLabel(const LabelScheme& scheme, std::string_view name) {
    auto found = std::ranges::find(scheme, name, &Label::name);
    if (found == scheme.end())
        found = std::ranges::find_if(scheme, [&](const Label& label) { return sameName(label.name, name); });
    return found == scheme.end() ? nullptr : &*found;
}

const Label* findLabel(const LabelScheme& scheme, LabelValue value) {
    const auto found = std::ranges::find(scheme, value, &Label::value);
    return found == scheme.end() ? nullptr : &*found;
}

}  // namespace limn
