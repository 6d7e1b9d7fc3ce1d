#pragma once

#include "engine/learn/families/limn/scenes/Scene.h"
#include "engine/learn/families/limn/scenes/anatomy/Phantom.h"
#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

/// A scan of a patient who resembles the phantom, and who may have lesions. It may have no subject.
[[nodiscard]] Scene anatomyScene(const Phantom& phantom, Random& random);

}  // namespace limn::learn
