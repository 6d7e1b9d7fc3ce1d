#pragma once

#include <filesystem>

namespace limn::app {

/// A model is a safetensors file. Throws Error if this name for one promises another format.
void requireModelName(const std::filesystem::path& file);

}  // namespace limn::app
