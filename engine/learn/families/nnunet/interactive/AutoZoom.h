#pragma once

#include <functional>

#include "engine/learn/families/nnunet/interactive/Views.h"

namespace limn::learn::nnunet {

/// One pass: for each point of the patch, whether it belongs to the structure.
using InteractiveNetwork = std::function<std::vector<std::uint8_t>(const std::vector<float>& inputs)>;

/// The new mask, which holds only within those boxes.
struct Redrawn {
    Region mask;
    std::vector<Box> boxes;
};

/// nnInteractive's answer to the last mark. It zooms out for as long as the change runs out of its view, and then goes
/// over what has changed at the scan's own resolution.
[[nodiscard]] Redrawn answerByZoom(const Views& views, const Region& mask, bool isPoint,
                                   const InteractiveNetwork& network);

}  // namespace limn::learn::nnunet
