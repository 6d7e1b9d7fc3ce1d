#pragma once

#include "app/training/Arguments.h"

namespace limn::app {

/// Trains every fold in NAME.folds beside the output, and predicts the cases that each held out. The output is then
/// their ensemble, with the post-processing that suits those predictions, and their scores are printed. `train` is
/// given each fold's own options, and returns false if it was stopped.
void crossValidate(const TrainArguments& arguments, const std::function<bool(TrainArguments)>& train);

}  // namespace limn::app
