#pragma once

#include <filesystem>
#include <vector>

#include "engine/learn/training/Trainer.h"

namespace limn::app {

inline constexpr int samplesOnSheet = 24;

/// A PNG with three slices of each sample, through its first click or else through its labels. The truth is outlined,
/// the input mask is tinted, and clicks are dots: in the label's colour, or white for the background.
void writeSampleSheet(const std::filesystem::path& file, const std::vector<learn::TrainingSample>& samples);

}  // namespace limn::app
