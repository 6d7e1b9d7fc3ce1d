#pragma once

#include "engine/core/json/Json.h"
#include "engine/core/registration/Registration.h"

namespace limn {

/// Displacements are rounded to 0.01 mm. docs/reference/registration.md describes the keys.
[[nodiscard]] Json toJson(const Registration& registration);
/// Throws Error, with a message that lacks its subject, as in "is no registration: ...".
[[nodiscard]] Registration registrationFrom(const Json& json);

}  // namespace limn
