#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

/// The one of that name, or null.
template <class Part>
[[nodiscard]] const Part* partNamed(const std::vector<const Part*>& parts, std::string_view name) {
    const auto found = std::ranges::find(parts, name, &Part::name);
    return found == parts.end() ? nullptr : *found;
}

template <class Part>
[[nodiscard]] std::vector<std::string> namesOf(const std::vector<const Part*>& parts) {
    std::vector<std::string> names(parts.size());
    std::ranges::transform(parts, names.begin(), &Part::name);
    return names;
}

/// What families offer to make a model of. Where a file names no network or no prompts, it means the first.
struct ModelParts {
    std::vector<const NetworkType*> networks{};
    std::vector<const PromptEncoding*> prompts{};

    [[nodiscard]] std::vector<const PromptEncoding*> promptsOrNone() const {
        std::vector<const PromptEncoding*> all = prompts;
        all.push_back(&noPrompts);
        return all;
    }
};

}  // namespace limn::learn
