#pragma once

#include <array>
#include <memory>

#include "engine/learn/families/limn/scenes/Scene.h"
#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

/// By part: whether it belongs.
using PartSet = std::array<bool, 256>;

/// One structure of a scene that is to be outlined, and the mask so far.
struct Task {
    static constexpr LabelValue label = 1, otherLabel = 2;

    /// Some start with neighbours labelled already. With the chance `damaged`, the structure has a faulty outline.
    Task(std::shared_ptr<const Scene> within, float damaged, Random& random);

    [[nodiscard]] const Grid& grid() const { return scene->scan.grid; }
    [[nodiscard]] std::uint8_t partAt(VoxelIndex voxel) const { return scene->parts[grid().offsetOf(voxel)]; }
    [[nodiscard]] bool belongs(VoxelIndex voxel) const { return truth[partAt(voxel)]; }
    [[nodiscard]] bool isWrong(VoxelIndex voxel) const { return belongs(voxel) != (mask.at(voxel) == label); }
    void apply(const Region& change, bool include);

    std::shared_ptr<const Scene> scene;
    const Scene::Subject& subject;
    PartSet truth{};
    Box truthBox{};
    LabelMap mask;
    Box labelBox{};  ///< Around all that has had the label.
};

}  // namespace limn::learn
