#pragma once

#include <functional>

namespace limn {

/// Called with the share of the work that is done. It may throw, to end the work.
using Progress = std::function<void(double)>;

}  // namespace limn
