#pragma once

#include <filesystem>
#include <string>

#include "engine/learn/runtime/weights/StateDict.h"

namespace limn::learn {

/// Writes a network for opset 17, from "image" to "logits". Both are (batch, channel) and then the network's own three
/// axes, or z, y and x for a network of cells, in any multiples of its granule. `description` goes in as "limn".
void writeOnnx(const std::filesystem::path& file, const Architecture& architecture, const StateDict& tensors,
               const std::string& description);

}  // namespace limn::learn
