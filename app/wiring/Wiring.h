#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "app/cli/CommandSpec.h"
#include "engine/core/engine/Services.h"
#include "engine/learn/Learn.h"

// Where the layers meet: the engine's services, from engine/io and engine/learn.
namespace limn::app {

/// Through the environment, so before any other thread starts. What the user has set there stays.
void setLibraryDefaults();

/// Whether the options ask for a GPU without saying which.
[[nodiscard]] bool leavesGpuOpen(const ComputeOptions& options);
/// Where that is left open, takes the freest GPU. Throws Error if a GPU that was asked for by name cannot be used.
[[nodiscard]] learn::Device chooseDevice(const ComputeOptions& options);
/// Likewise, but tries the GPU of that index first.
[[nodiscard]] learn::Device chooseDevice(const ComputeOptions& options, std::optional<int> preferredGpu);

/// As `--device` takes it: cpu or cuda:N.
[[nodiscard]] std::string deviceArgument(const learn::Device& device);

[[nodiscard]] std::filesystem::path starterModelPath();

/// For a command. The CPU does what a full or failing GPU cannot, and standard error says so.
[[nodiscard]] std::unique_ptr<Segmenter> loadModel(const std::filesystem::path& file, const learn::Device& device,
                                                   const learn::WindowSettings& windows);

/// `chosenModel`, if set, is used in place of a study's live model.
[[nodiscard]] Services makeServices(const learn::Device& device, const std::filesystem::path& chosenModel = {});

}  // namespace limn::app
