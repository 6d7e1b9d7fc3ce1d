#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/learn/families/limn/starter/Query.h"
#include "engine/learn/runtime/data/SamplingGrid.h"
#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

/// The starter's input channels. A network that takes only points has the first five.
enum class Input : std::uint8_t {
    FineContrast,    ///< The difference from the structure's intensity, against the grain near it.
    CoarseContrast,  ///< The same, against the whole window's spread.
    Exclude,         ///< Peaks at clicks, and ridges along scribbles.
    Include,
    Mask,
    Newest,  ///< The prompt to answer, negative if it excludes: a wide cone on a stroke, or an enclosure's inside.
    Box,     ///< Positive inside one that delimits the structure and negative beside it, fading away from its slice.
    Lasso,
    Earlier,     ///< What earlier windows of this search found, from -1 to 1, and 0 where none has been.
    Others,      ///< 1 on other labels, and -1 beyond the scan.
    Scale,       ///< The logarithm of the window's spacing.
    Hounsfield,  ///< For CT.
    Ratio,       ///< To the structure's intensity, for scans in which zero is no signal.
    Count,
};

/// Its outputs. Each meaning of a prompt holds where it exceeds the background. Such a network has the first two.
enum class Output : std::uint8_t {
    Background,
    Best,
    Whole,  ///< What the structure is part of: a lesion's organ, a vertebra's spine.
    Part,   ///< The smallest thing under the click.
    Count,
};

[[nodiscard]] inline bool takesOnlyPoints(const Architecture& architecture) {
    return architecture.inputs() < static_cast<int>(Input::Count);
}

/// What a window shows of the scan and the mask.
struct WindowContents {
    std::vector<float> image;
    std::vector<std::uint8_t> labelled;  ///< 1 where the mask has the query's label.
};

/// Writes every Input, one after another. `earlier` is that channel's values, or empty.
[[nodiscard]] WindowContents writeInputs(const Query& query, const SamplingGrid& window, std::span<const float> earlier,
                                         int threads, std::span<float> inputs);

/// The points of a window that lie within an enclosure, or are nearest to its slice.
[[nodiscard]] std::vector<Size3> pointsWithin(const Enclosure& enclosure, const SamplingGrid& window);

}  // namespace limn::learn
