#pragma once

#include "engine/learn/families/limn/simulation/Task.h"
#include "engine/learn/families/limn/starter/Query.h"

namespace limn::learn {

/// Adds the prompt that a person might draw next: a click, a scribble, a box or a lasso, on any plane, off centre and
/// too wide. False if nothing is wrong with the mask.
[[nodiscard]] bool drawPrompt(const Task& task, Query& query, bool mayEnclose, Random& random);

}  // namespace limn::learn
