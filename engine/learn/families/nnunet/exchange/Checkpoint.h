#pragma once

#include "engine/core/json/Json.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn::nnunet {

/// What a checkpoint says beside its weights.
struct Training {
    std::string configuration, trainer;
    std::vector<int> mirroredAxes;  ///< Of the network's own.
};

// These throw Error with a cause that names no file.
[[nodiscard]] Training readTraining(const std::filesystem::path& checkpoint);
/// Its keys and shapes must be exactly the network's. Batch norms become frozen ones, which it notes in `architecture`.
[[nodiscard]] std::vector<float> readWeights(const std::filesystem::path& checkpoint, Architecture& architecture,
                                             bool flat);

/// With all the keys that nnU-Net's strict loading asks for. The heads of deep supervision are zeros.
void writeCheckpoint(const std::filesystem::path& file, const Model& model, bool flat, const Training& training);

}  // namespace limn::learn::nnunet
