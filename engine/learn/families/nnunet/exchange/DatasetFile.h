#pragma once

#include "engine/core/json/Json.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn::nnunet {

// Between nnU-Net's dataset.json and a model. Reading throws Error, with a cause that names no file, or a JSON
// exception.

/// Gives the model its labels, regions and outputs.
void readLabels(const Json& dataset, Model& model);
/// Gives it its inputs.
void readChannels(const Json& dataset, Model& model);

/// nnU-Net numbers labels from 1, so they get their classes for values.
[[nodiscard]] Json datasetFor(const Model& model, const std::string& fileEnding);

}  // namespace limn::learn::nnunet
