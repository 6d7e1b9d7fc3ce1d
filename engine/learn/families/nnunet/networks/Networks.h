#pragma once

#include "engine/learn/runtime/model/Model.h"

namespace limn::learn::nnunet {

/// PlainConvUNet and ResidualEncoderUNet, under nnU-Net's own names for their weights. A level's `encoders` are its
/// convolutions or its blocks, and `upBias` is nnU-Net's `conv_bias`. A 2D network has kernels one slice deep.
extern const NetworkType plainUnet, residualUnet;

/// No prompts, in float32 unless a GPU shows that less will do.
extern const PromptEncoding withoutPrompts;
/// nnInteractive's: the mask, and a pair of channels each for boxes and lassos, for points, and for scribbles.
extern const PromptEncoding interactivePrompts;

[[nodiscard]] ModelParts modelParts();

/// The layer that gives the logits.
[[nodiscard]] std::string headOf(const Architecture& architecture);

/// nnInteractive's point, as a cube with sides of 2 radius + 1: each voxel's depth in a ball, from 0 to 1.
[[nodiscard]] std::vector<float> pointStamp(int radius);

}  // namespace limn::learn::nnunet
