#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "engine/learn/runtime/weights/StateDict.h"

// The files of torch.save. LibTorch's own reader fails on an ordinary state dict.
namespace limn::learn {

/// By their paths through the file's dictionaries and objects, joined with dots. Each is read only when it is asked
/// for.
using TensorReaders = std::map<std::string, std::function<Tensor()>>;

/// The floating-point tensors of a checkpoint, old or new, or of a TorchScript archive. This and the readers throw
/// Error with a cause that does not name the file.
[[nodiscard]] TensorReaders openTorchFile(const std::filesystem::path& file);

/// `aliases` are further keys, each for one of the tensors.
void writeTorchFile(const std::filesystem::path& file, const StateDict& tensors,
                    const std::map<std::string, std::string>& aliases);

}  // namespace limn::learn
