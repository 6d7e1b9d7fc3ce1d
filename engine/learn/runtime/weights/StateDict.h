#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/learn/runtime/network/Architecture.h"

namespace limn::learn {

struct Tensor {
    std::vector<std::int64_t> shape;
    std::vector<float> values;  ///< The last dimension is the fastest.
};

/// Weights by name, in PyTorch's shapes.
using StateDict = std::map<std::string, Tensor>;

[[nodiscard]] StateDict stateDictOf(const Architecture& architecture, const std::vector<float>& weights);
/// Throws Error, naming the key and both shapes, if a tensor is missing or is not as the architecture needs it.
[[nodiscard]] std::vector<float> flatWeights(const Architecture& architecture, const StateDict& tensors);

}  // namespace limn::learn
