#pragma once

#include "engine/learn/families/Family.h"

namespace limn::learn {

/// Limn's own network, for plain PyTorch.
[[nodiscard]] Export exportTorchScript(const Model& model, const std::filesystem::path& out);

}  // namespace limn::learn
