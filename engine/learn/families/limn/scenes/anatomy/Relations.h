#pragma once

#include "engine/learn/families/limn/scenes/anatomy/Phantom.h"

namespace limn::learn {

/// Gives the labelled parts their weights, contents and wholes, from their kinds and sizes and from what they touch.
void relateParts(Phantom& phantom);

}  // namespace limn::learn
