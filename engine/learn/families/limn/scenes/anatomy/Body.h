#pragma once

#include "engine/learn/families/limn/scenes/anatomy/Phantom.h"

namespace limn::learn {

/// Puts a body around labels that have no scan: skin, fat, and unlabelled muscles, loops and vessels in the gaps.
/// If the labels fill their outline already, the background becomes air.
void fillBody(Phantom& phantom);

}  // namespace limn::learn
