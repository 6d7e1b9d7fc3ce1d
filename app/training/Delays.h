#pragma once

#include <chrono>
#include <string_view>

#include "engine/core/training/Training.h"

namespace limn::app {

/// Slows parts of a training down, as LIMN_DELAY says, to check that the time shows in the right place:
/// `load=200,augment=20,clicks=20`, in milliseconds for each case or box that is read, each patch and each sample.
class Delays {
public:
    /// Throws Error if the variable makes no sense.
    Delays();

    void before(std::string_view work) const;

private:
    std::chrono::milliseconds load_{}, augment_{}, clicks_{};
};

}  // namespace limn::app
