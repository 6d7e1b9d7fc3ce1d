#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/core/registration/Affine.h"

namespace limn {

/// Displacements at the nodes of a grid in the fixed scan. They are trilinear between nodes, and carry on beyond them.
struct DisplacementField {
    static constexpr std::size_t mostNodes = 1 << 18;
    static constexpr float farthestMm = 1e4;

    Grid grid;
    std::vector<float> mm{};  ///< Every node's x, then every y, then every z.

    [[nodiscard]] Affine::Vector atIndex(const Affine::Vector& index) const;
    /// The same field at the nodes of another grid.
    [[nodiscard]] DisplacementField on(const Grid& nodes) const;
    /// Over the same extent, with no more nodes than that.
    [[nodiscard]] DisplacementField thinned(std::size_t nodes = mostNodes) const;
    [[nodiscard]] double longestMm() const;
};

enum class RegistrationKind : std::uint8_t { Rigid, Affine, Deformable };

/// A move by hand of the moving scan, as it is shown on the fixed one: it turns, and then shifts.
struct Nudge {
    Affine::Vector shiftMm{};
    Affine::Vector degrees{};  ///< As in Affine::rotation.
    WorldPoint centre{};
};

/// Takes a point of the fixed scan to the same anatomy in the moving scan: affine(point) + field(point), in LPS mm.
struct Registration {
    Affine affine{};
    std::optional<DisplacementField> field{};

    [[nodiscard]] WorldPoint operator()(WorldPoint fixed) const;
    /// `first`, and then this.
    [[nodiscard]] Registration after(const Affine& first) const;
    [[nodiscard]] Registration nudged(const Nudge& nudge) const;
    /// Nothing if it has a field.
    [[nodiscard]] std::optional<Registration> inverse() const;
    /// The least factor by which it changes a volume. Where that is not above 0, it folds or mirrors.
    [[nodiscard]] double leastJacobian() const;
};

}  // namespace limn
