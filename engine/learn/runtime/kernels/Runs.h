#pragma once

#include "engine/learn/runtime/kernels/Update.h"

// Run-length coding of classes. Each row of the flat array starts out as background, so an empty one costs nothing.
namespace limn::learn {

struct CountRuns {
    const std::uint8_t* classes;
    Flat flat;
    int* counts;

    [[nodiscard]] int rows() const { return flat.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        const std::uint8_t* in = classes + std::int64_t{row} * Flat::width;
        int count = lanes.first() == 0 && in[0] != 0 ? 1 : 0;
        for (int at = 1 + lanes.first(), end = flat.lengthOf(row); at < end; at += Lanes::count)
            count += in[at] != in[at - 1] ? 1 : 0;
        const float total = lanes.sum(static_cast<float>(count));
        if (lanes.first() == 0) counts[row] = static_cast<int>(total);
    }
};

/// A run is its start within the row times 256, plus its class.
struct WriteRuns {
    const std::uint8_t* classes;
    Flat flat;
    const int* firstRuns;  ///< For each row, and for the end.
    int* runs;

    [[nodiscard]] int rows() const { return flat.rows(); }
    template <class Lanes>
    LIMN_SHARED void operator()(int row, Lanes lanes) const {
        if (lanes.first() != 0) return;  // They must come in order, and few rows have any.
        const std::uint8_t* in = classes + std::int64_t{row} * Flat::width;
        std::uint8_t before = 0;
        for (int at = 0, next = firstRuns[row], end = firstRuns[row + 1]; next < end; before = in[at++])
            if (in[at] != before) runs[next++] = 256 * at + in[at];
    }
};

}  // namespace limn::learn
