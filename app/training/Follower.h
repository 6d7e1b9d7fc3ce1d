#pragma once

#include "app/training/Ranks.h"
#include "app/training/ResourceShare.h"

namespace limn::app {

/// Trains as a rank other than the first, which writes nothing and says only what concerns its own cases.
void trainAsFollower(const TrainArguments& arguments, const learn::Recipe& recipe, ResourceShare& tenancy,
                     Ranks& ranks);

}  // namespace limn::app
