#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "engine/core/engine/Services.h"
#include "engine/learn/runtime/ChooseDevice.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/inference/WindowSettings.h"

// Inference, as the other layers see it: no LibTorch type appears here.
namespace limn::learn {

/// With `notify`, the CPU does what a full or failing GPU cannot, and says so. Without, that is thrown.
[[nodiscard]] std::unique_ptr<Segmenter> loadModel(const std::filesystem::path& file, const Device& device,
                                                   const WindowSettings& windows = {}, const Notify& notify = {});
/// See `uncertaintyOf`.
[[nodiscard]] std::function<double(const Image&)> loadUncertainty(const std::filesystem::path& file,
                                                                  const Device& device);

/// Fills in the engine's services that compute on a device. The engine gets a notice whenever they fall back to the
/// CPU.
void provideServices(const Device& device, Services& services);

}  // namespace limn::learn
