#pragma once

#include <vector>

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// Several kernels as one, so that one launch runs them side by side. They have the same number of rows, and none
/// touches what another writes.
template <class Kernel>
struct Batch {
    static constexpr int most = 16;

    std::array<Kernel, most> kernels{};
    int count = 0, rowsEach = 0;

    [[nodiscard]] int rows() const { return count * rowsEach; }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        kernels[row / rowsEach](row % rowsEach, lanes);
    }
};

template <class Kernel>
[[nodiscard]] std::vector<Batch<Kernel>> inBatches(const std::vector<Kernel>& kernels) {
    static_assert(sizeof(Batch<Kernel>) < 4000, "CUDA passes a kernel 4 KB at most.");
    std::vector<Batch<Kernel>> batches;
    for (const Kernel& kernel : kernels) {
        if (batches.empty() || batches.back().count == Batch<Kernel>::most)
            batches.push_back({.rowsEach = kernel.rows()});
        Batch<Kernel>& last = batches.back();
        last.kernels[last.count++] = kernel;
    }
    return batches;
}

}  // namespace limn::learn
