#pragma once

#include "engine/learn/families/limn/scenes/Scene.h"
#include "engine/learn/runtime/data/Random.h"

namespace limn::learn {

/// A scene of random solids. It is no picture of any anatomy, but it poses the problems that scans do: organs pressed
/// together with little contrast, walls and contents, vessels, bones in a row, and faint masses. It may have no
/// subject.
[[nodiscard]] Scene shapeScene(Random& random);

}  // namespace limn::learn
