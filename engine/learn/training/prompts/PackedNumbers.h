#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "engine/core/Error.h"

namespace limn::learn {

/// Exact numbers, one after another, in the floats that a checkpoint holds: 22 bits to a float.
class PackedNumbers {
public:
    PackedNumbers() = default;
    explicit PackedNumbers(std::vector<float> floats) : floats_(std::move(floats)) {}
    [[nodiscard]] const std::vector<float>& floats() const { return floats_; }

    void put(std::uint64_t number) {
        for (const int shift : {0, 22, 44}) floats_.push_back(static_cast<float>(number >> shift & mask));
    }
    void putReal(double number) { put(std::bit_cast<std::uint64_t>(number)); }

    /// Throws Error if none is left, or if the number is above `most`.
    template <class Whole = std::uint64_t>
    Whole take(Whole most = std::numeric_limits<Whole>::max()) {
        std::uint64_t number = 0;
        for (const int shift : {0, 22, 44}) {
            const float part = next_ < floats_.size() ? floats_[next_++] : -1;
            if (!(part >= 0 && part <= mask)) throw Error("its state is incomplete");
            number |= static_cast<std::uint64_t>(part) << shift;
        }
        if (std::cmp_greater(number, most)) throw Error("its state is damaged");
        return static_cast<Whole>(number);
    }
    double takeReal() { return std::bit_cast<double>(take()); }

private:
    static constexpr std::uint32_t mask = (1 << 22) - 1;

    std::vector<float> floats_;
    std::size_t next_ = 0;
};

}  // namespace limn::learn
