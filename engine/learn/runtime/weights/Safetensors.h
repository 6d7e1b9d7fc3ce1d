#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "engine/learn/runtime/weights/StateDict.h"

namespace limn::learn {

/// The content of a safetensors file. Values are float32 in memory, whatever the file holds.
struct Safetensors {
    std::map<std::string, std::string> metadata;
    StateDict tensors;
};

/// Reads floating-point tensors, and passes over I64 ones, which are counters.
/// Throws Error if the file is anything else, is cut short, or has a checksum that it fails. With `onlyMetadata`, the
/// tensors are neither read nor checked.
[[nodiscard]] Safetensors readSafetensors(const std::filesystem::path& file, bool onlyMetadata = false);
/// Adds a checksum to the metadata.
void writeSafetensors(const std::filesystem::path& file, const Safetensors& content, bool halfPrecision);

}  // namespace limn::learn
