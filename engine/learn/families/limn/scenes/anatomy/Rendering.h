#pragma once

#include "engine/learn/families/limn/scenes/anatomy/Appearance.h"
#include "engine/learn/families/limn/scenes/painting/SceneVolume.h"

namespace limn::learn {

/// What the view holds, without noise. Lengths in the result are in pixels. Beyond the phantom there is `air`.
[[nodiscard]] SceneVolume render(const Phantom& phantom, const View& view, const Appearance& look, float air,
                                 Random& random);

}  // namespace limn::learn
