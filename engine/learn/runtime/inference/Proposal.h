#pragma once

#include <functional>
#include <map>
#include <vector>

#include "engine/core/segmenter/Probabilities.h"
#include "engine/learn/runtime/data/LabelPieces.h"
#include "engine/learn/runtime/inference/ClassRanks.h"
#include "engine/learn/runtime/inference/Predictor.h"

namespace limn::learn {

/// A model's segmentation of a scan without prompts.
struct Proposal {
    std::map<int, Spans> classes{};                   ///< On the scan's grid.
    std::vector<ClassRanks> ranks{};                  ///< Those of the whole scan first.
    std::map<int, std::vector<LabelPiece>> strays{};  ///< What was left out for being one piece too many.
};

/// Brings these points of a scale's grid to the device, in the 16-bit form of VolumeView.
using ScanReader = std::function<DeviceArray<std::int16_t>(int scale, const Box& points)>;

/// Finds the classes in the whole scan, and then makes the plan's refinements around what it has found.
/// It also fills in `probabilities`, if that is given.
[[nodiscard]] Proposal propose(Predictor& predictor, const Grid& scan, const ScanReader& read,
                               const Progress& progress = {}, Probabilities* probabilities = nullptr);

/// Boxes of a grid that hold all of `wanted`, lie apart, and are no smaller than `least` where the grid has room.
[[nodiscard]] std::vector<Box> boxesAround(std::vector<Box> wanted, Size3 least, const Box& bounds);

}  // namespace limn::learn
