#pragma once

#include "engine/learn/families/Family.h"

namespace limn::learn {

/// Limn's own network and prompts, and the starter model, which learns from generated scenes.
[[nodiscard]] Family limnFamily();
[[nodiscard]] RecipeTexts limnRecipes();  ///< CMake writes this.

/// For a class-agnostic model, which works at whatever scale the object needs. It places its own windows.
[[nodiscard]] std::unique_ptr<Segmenter> makeZoomingSegmenter(Model model, const InferenceOptions& options);

}  // namespace limn::learn
