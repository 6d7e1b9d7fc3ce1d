#pragma once

#include "engine/learn/runtime/kernels/Kernel.h"

namespace limn::learn {

/// A set of classes that a kernel can take by value.
struct ClassSet {
    std::array<std::uint32_t, 8> bits{};

    void add(int target) { bits[target / 32] |= 1U << target % 32; }
    [[nodiscard]] LIMN_SHARED bool has(int target) const { return (bits[target / 32] >> target % 32 & 1U) != 0; }
    [[nodiscard]] ClassSet within(const ClassSet& other) const {
        ClassSet both;
        for (std::size_t word = 0; word < bits.size(); ++word) both.bits[word] = bits[word] & other.bits[word];
        return both;
    }
};

}  // namespace limn::learn
