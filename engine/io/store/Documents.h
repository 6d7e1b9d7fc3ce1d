#pragma once

#include <filesystem>
#include <string>

#include "engine/core/study/CaseNotes.h"
#include "engine/core/volume/Label.h"

// What the study store holds as JSON. Part of the store's format. What is damaged is left at its default.
namespace limn::io {

/// All but the name, value, colour, lock and overlap, which have columns.
[[nodiscard]] std::string encodeDetails(const Label& label);
void decodeDetails(const std::string& text, Label& into);

/// A file within the study is named from its folder, so that the study can be moved.
[[nodiscard]] std::string encodeNotes(CaseNotes notes, const std::filesystem::path& study);
[[nodiscard]] CaseNotes decodeNotes(const std::string& text, const std::filesystem::path& study);

}  // namespace limn::io
