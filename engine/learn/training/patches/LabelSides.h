#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "engine/learn/runtime/data/CachedCase.h"

namespace limn::learn {

/// Finds out from the cases whether a label is known by its side, as one kidney is from the other. A mirrored patch
/// would teach the network the wrong one.
class LabelSides {
public:
    void add(const CachedCase& cached) { count(cached, 1); }
    void remove(const CachedCase& cached) { count(cached, -1); }

    /// Whether some label mostly keeps to one side of the scan's middle, of the body's, or of another label.
    [[nodiscard]] bool matterAlong(int axis) const;
    /// If each label that has a left or a right has a twin on the other side, as parotids do: what each class becomes
    /// in a mirror.
    [[nodiscard]] std::optional<ClassTable> mirrorImages() const;

private:
    struct Tally {
        int cases = 0;
        std::array<int, 3> lead{};  ///< The cases in which the first lies beyond the second, less those the other way.
        int twins = 0;              ///< The cases in which the two are each other's image in the body's midplane.
    };

    [[nodiscard]] static bool hasSide(const Tally& tally, int axis);
    void count(const CachedCase& cached, int weight);

    std::map<std::pair<int, int>, Tally> tallies_;
};

}  // namespace limn::learn
