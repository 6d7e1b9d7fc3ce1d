#pragma once

#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

/// A residual U-Net that works at half the resolution of its input. Each 2x2x2 cell goes in as eight channels and comes
/// out as eight, so the outline is as fine as the input for an eighth of the arithmetic.
extern const NetworkType foldedUnet;

/// Clicks and the current mask, so that a model refines hand work too. Such models were trained in mixed precision.
extern const PromptEncoding limnPrompts;

/// None: the network sees the image alone, and the starter answers prompts with its evidence.
extern const PromptEncoding evidencePrompts;

/// Clicks, the mask, and a channel for each other kind of prompt and of evidence: see starter/WindowInputs.h.
extern const PromptEncoding starterPrompts;

/// The network with `limnPrompts`.
[[nodiscard]] Architecture foldedArchitecture(int imageInputs, int classes,
                                              std::vector<Architecture::Level> levels = {});

}  // namespace limn::learn
