#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/volume/LabelMap.h"

namespace limn {

using PromptId = std::uint32_t;

enum class PromptKind : std::uint8_t { Click, Scribble, Box, Lasso };

/// What the user told the model.
struct Prompt {
    PromptKind kind = PromptKind::Click;
    LabelValue label = 0;
    bool include = true;
    /// A click's voxel, a scribble's path, a box's two opposite corners, or a lasso's outline in one plane.
    std::vector<VoxelIndex> points{};
    PromptId id = 0;  ///< Given by the engine; unique within a case.

    /// Whether it is drawn around the structure, and so says of no voxel that it belongs to it.
    [[nodiscard]] bool encloses() const { return kind == PromptKind::Box || kind == PromptKind::Lasso; }
    /// Tight around its points.
    [[nodiscard]] Box bounds() const {
        Box box;
        for (const VoxelIndex point : points) box = box.united(Box::around(point));
        return box;
    }
    /// Whether it is a lasso that lies in none of the scan's own slices.
    [[nodiscard]] bool isObliqueLasso() const {
        const Box box = bounds();
        return kind == PromptKind::Lasso && std::min({box.extent(0), box.extent(1), box.extent(2)}) > 1;
    }
    bool operator==(const Prompt&) const = default;
};

}  // namespace limn
