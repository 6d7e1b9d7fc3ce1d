#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/learn/families/Family.h"
#include "engine/learn/runtime/weights/TorchFile.h"

// Between MONAI's state dicts and Limn's architectures. These throw Error with a cause that does not name the file.
namespace limn::learn {

struct FoundNetwork {
    Architecture architecture;  ///< As if it took no prompts, and each output were a class.
    StateDict tensors;          ///< Just those that its layers name.
};

/// Finds a network among a file's tensors, however it is wrapped, and works its shape out from theirs.
[[nodiscard]] FoundNetwork findNetwork(const TensorReaders& readers, ImportNotes& notes);
/// Throws Error for the first tensor that the architecture has no place for.
void refuseUnusedTensors(const Architecture& architecture, const StateDict& tensors);

/// Adds what a strict load wants beyond the layers' own tensors, and returns the keys that repeat another.
[[nodiscard]] std::map<std::string, std::string> completeForMonai(const Architecture& architecture, StateDict& tensors);
/// The Python expression that makes this network in MONAI.
[[nodiscard]] std::string monaiConstructor(const Architecture& architecture);

}  // namespace limn::learn
