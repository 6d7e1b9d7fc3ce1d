#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

// What Limn notes in the header of a NIfTI, NRRD or MetaImage file, beyond the format's own fields.
namespace limn::io {

/// Any texts, by any keys.
using HeaderFields = std::map<std::string, std::string>;

/// As the query of a URL, `key=value&key=value`: one word of ASCII, which no format's parser takes apart.
[[nodiscard]] std::string encodeFields(const HeaderFields& fields);
/// The same for a header of text. Throws Error if that would be too long for other programs.
[[nodiscard]] std::string encodeFieldsForText(const std::filesystem::path& file, const HeaderFields& fields);
/// Takes any text.
[[nodiscard]] HeaderFields decodeFields(std::string_view text);

}  // namespace limn::io
