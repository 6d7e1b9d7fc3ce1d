#pragma once

#include <filesystem>

#include "engine/core/json/Json.h"
#include "engine/learn/runtime/model/Model.h"

namespace limn::learn {

inline constexpr int modelFormat = 2;

/// What a model file says of itself. docs/reference/models.md has the keys.
[[nodiscard]] Json describe(const Model& model);
/// Without weights. Throws Error, or a JSON exception, if the description is not sound.
[[nodiscard]] Model modelDescribed(const Json& description, const ModelParts& parts);
/// A part of that, and back.
[[nodiscard]] Json describeInputs(const std::vector<InputChannel>& inputs);
[[nodiscard]] std::vector<InputChannel> inputsFrom(const Json& list, int channels);

/// Throws Error, naming the file, unless it is a whole, undamaged model of these parts, in a format version that this
/// program knows.
[[nodiscard]] Model readModel(const std::filesystem::path& file, const ModelParts& parts);
/// Quick, and blind to damage in the weights.
[[nodiscard]] Model readModelWithoutWeights(const std::filesystem::path& file, const ModelParts& parts);
/// All of the file's metadata, with its parameter count.
[[nodiscard]] Json describeModel(const std::filesystem::path& file, const ModelParts& parts);
/// Whether it needs no import. Never throws.
[[nodiscard]] bool isLimnModel(const std::filesystem::path& file);
/// Replaces the file atomically. `compact` stores the weights as float16.
void writeModel(const std::filesystem::path& file, const Model& model, bool compact = false);

/// Their ensemble. None may have members of its own.
[[nodiscard]] Model modelOfMembers(std::vector<Model> members);

/// Equal weights get equal ids on any machine, so that a repeated training gives the very same file.
[[nodiscard]] std::string idOf(const std::vector<float>& weights);

}  // namespace limn::learn
