#pragma once

#include <functional>

namespace limn {

/// Called with the share of the work that is done. It may throw, to end the work.
using Progress = std::function<void(double)>;

/// For one of several equal parts of the work. It refers to `whole`, which may be empty.
[[nodiscard]] inline Progress progressOfPart(const Progress& whole, std::size_t part, std::size_t parts) {
    return [&whole, part, parts](double share) {
        if (whole) whole((static_cast<double>(part) + share) / static_cast<double>(parts));
    };
}

}  // namespace limn
