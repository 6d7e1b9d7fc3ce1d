#pragma once

#include <cstdint>
#include <stop_token>

#include "engine/core/Error.h"
#include "engine/core/Progress.h"
#include "engine/core/registration/Registration.h"
#include "engine/core/volume/Image.h"

namespace limn::io {

class RegistrationCancelled : public Error {
public:
    RegistrationCancelled() : Error("The registration was cancelled.") {}
};

/// By Mattes mutual information of the first channels, with the same result on any number of cores. The search covers
/// every shift, and turns of some tens of degrees from the affine of `start`. Any thread may call it, and `progress` is
/// called on that thread. Throws Error if the result cannot be trusted, and RegistrationCancelled once asked to stop.
[[nodiscard]] Registration registerImages(const Image& fixed, const Image& moving, RegistrationKind kind,
                                          const Registration& start = {}, const Progress& progress = {},
                                          const std::stop_token& stop = {});

inline void throwIfCancelled(const std::stop_token& stop) {
    if (stop.stop_requested()) throw RegistrationCancelled();
}

}  // namespace limn::io
