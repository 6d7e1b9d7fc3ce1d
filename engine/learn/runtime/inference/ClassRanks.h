#pragma once

#include <cstdint>
#include <vector>

#include "engine/learn/runtime/data/SamplingGrid.h"

namespace limn::learn {

/// What is kept of a network's logits over a part of a scan: three bytes a point, however many classes there are.
struct ClassRanks {
    int scale = 0;
    SamplingGrid grid{};
    std::vector<std::uint8_t> best{}, second{}, lead{};  ///< See RankClasses.

    /// The first class's lead in logits.
    [[nodiscard]] float leadAt(std::size_t point) const {
        static const std::array<float, 256> decoded = [] {
            std::array<float, 256> leads{};
            for (std::size_t code = 0; code < leads.size(); ++code)
                leads[code] = std::max(0.F, MeasureMargin::decode(static_cast<std::uint8_t>(code)));
            return leads;
        }();
        return decoded[lead[point]];
    }

    /// A class's lead over all others. Of one that is not among the first two, it is only known to be further behind.
    [[nodiscard]] float marginAt(std::size_t point, int target) const {
        constexpr float behindSecond = 3;
        if (best[point] == target) return leadAt(point);
        return -leadAt(point) - (second[point] == target ? 0 : behindSecond);
    }
};

}  // namespace limn::learn
