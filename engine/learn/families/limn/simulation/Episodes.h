#pragma once

#include "engine/learn/training/recipe/Recipe.h"

namespace limn::learn {

/// The starter's samples: many episodes that take turns, on scenes that keep being replaced.
[[nodiscard]] std::unique_ptr<SampleStream> simulatedEpisodes(const Plan& plan, const Recipe& recipe,
                                                              std::vector<Anatomy> anatomies, int threads,
                                                              std::uint64_t seed);

}  // namespace limn::learn
