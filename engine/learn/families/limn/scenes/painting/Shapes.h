#pragma once

#include "engine/learn/families/limn/scenes/painting/SceneVolume.h"

// Random solids of the kinds that bodies are made of. `radius` is their rough size, in voxels.
namespace limn::learn::shapes {

[[nodiscard]] Shape ovoid(Random& random, Vec3 centre, float radius);
/// A few lumps run together, as a liver, a gland or a tumour is.
[[nodiscard]] Shape lobed(Random& random, Vec3 centre, float radius, float irregularity);
/// Hollowed on one side, as a kidney or a spleen is.
[[nodiscard]] Shape bean(Random& random, Vec3 centre, float radius);
/// A bent bag that tapers, as a stomach or a gallbladder is.
[[nodiscard]] Shape pouch(Random& random, Vec3 centre, float radius);
/// Passes through `centre` along `heading`. `curl` is how much it turns over a stretch of its own width.
[[nodiscard]] Shape tube(Random& random, Vec3 centre, Vec3 heading, float radius, float length, float curl);
[[nodiscard]] Shape tree(Random& random, Vec3 root, float radius, float length);
/// A drum along the third axis, with an arch and processes on the side of the second.
[[nodiscard]] Shape vertebra(Random& random, Vec3 centre, const Axes& axes, float radius, float height);

}  // namespace limn::learn::shapes
