#pragma once

#include <functional>

namespace limn::learn {

/// Stands in for a CUDA warp, so that a kernel's use of its lanes can be tested without a GPU.
struct SimulatedLanes {
    static constexpr int count = 32;
    int lane;

    [[nodiscard]] int first() const { return lane; }
    [[nodiscard]] float sum(float value) const;
    [[nodiscard]] float max(float value) const;
};

/// Each lane runs alone until it needs the others' values. Rows and lanes go in the order given, so a kernel that
/// counts on either order goes wrong in the other. Throws Error if some lanes end while others wait for them.
void runOnSimulatedWarps(int rows, bool backwards, const std::function<void(int, SimulatedLanes)>& kernel);

}  // namespace limn::learn
