#pragma once

#include "engine/core/engine/Services.h"
#include "engine/learn/Learn.h"

namespace limn::learn {

/// Fills in the engine's services that compute on a device. The CPU does what a full or failing GPU cannot, and the
/// engine gets a notice of it.
void serveFrom(const Device& device, Services& services);

}  // namespace limn::learn
