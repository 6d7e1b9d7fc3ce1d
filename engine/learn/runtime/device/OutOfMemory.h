#pragma once

#include <functional>

#include "engine/core/OutOfMemory.h"

namespace limn::learn {

/// Runs `work`, and returns false if the host or a device ran out of memory in it. Other failures pass through.
[[nodiscard]] bool fitsInMemory(const std::function<void()>& work);

}  // namespace limn::learn
