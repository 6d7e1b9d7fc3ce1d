#pragma once

#include <vector>

#include "engine/learn/families/limn/scenes/Scene.h"
#include "engine/learn/families/limn/scenes/painting/SceneVolume.h"
#include "engine/learn/families/limn/scenes/painting/TissueSampler.h"

namespace limn::learn {

/// Makes `part` one of the contents of `host`, and of every whole that holds `host`. The host becomes its whole.
void addContent(std::vector<Scene::Subject>& subjects, std::uint8_t host, std::uint8_t part);

/// Takes a scan of a painted volume. Subjects of which it shows only a crumb or a film are left out.
[[nodiscard]] Scene scanned(SceneVolume volume, const Slicing& slicing, const TissueSampler& tissues,
                            std::vector<Scene::Subject> subjects, Random& random);

}  // namespace limn::learn
