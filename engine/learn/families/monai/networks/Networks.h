#pragma once

#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

/// Their layers have the names that MONAI's state dicts give them.
extern const NetworkType dynUnet, segResNet, unet;

}  // namespace limn::learn
