#pragma once

#include "engine/core/Error.h"

namespace limn {

/// A device has no room. Less work at a time may still fit, and the input is not at fault.
class OutOfMemory : public Error {
public:
    using Error::Error;
};

}  // namespace limn
