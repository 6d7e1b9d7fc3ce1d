#pragma once

#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

/// A Gaussian at each click, and no mask.
extern const PromptEncoding deepEditPrompts;

}  // namespace limn::learn
