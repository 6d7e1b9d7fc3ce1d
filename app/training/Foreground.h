#pragma once

#include "app/training/Arguments.h"

namespace limn::app {

/// Carries the training out, with its progress on the terminal and in the user's list of runs.
/// Returns whether this process has led the training to its end.
bool trainInForeground(const TrainArguments& arguments, const learn::Recipe& recipe);

}  // namespace limn::app
