#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "engine/core/json/Json.h"
#include "engine/learn/runtime/weights/StateDict.h"

// The files of torch.save. LibTorch's own reader fails on an ordinary state dict.
namespace limn::learn {

/// By their paths through the file's dictionaries and objects, joined with dots. Each is read only when it is asked
/// for.
using TensorReaders = std::map<std::string, std::function<Tensor()>>;

/// The floating-point tensors of a checkpoint, old or new, or of a TorchScript archive. This and the readers throw
/// Error with a cause that does not name the file.
[[nodiscard]] TensorReaders openTorchFile(const std::filesystem::path& file);

/// What a checkpoint holds under each of these paths of keys, if that is a text, a whole number or a list of such
/// numbers. Anything else is null. Only for the format since PyTorch 1.6.
[[nodiscard]] std::vector<Json> readTorchValues(const std::filesystem::path& file,
                                                const std::vector<std::vector<std::string>>& paths);

/// `aliases` are further keys, each for one of the tensors. With `under`, the file is the object `beside`, which may
/// hold texts, whole numbers and nulls, and has the tensors under that key.
void writeTorchFile(const std::filesystem::path& file, const StateDict& tensors,
                    const std::map<std::string, std::string>& aliases, const std::string& under = {},
                    const Json& beside = {});

}  // namespace limn::learn
