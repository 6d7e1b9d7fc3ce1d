#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace limn::io {

/// The lines of a NRRD or MetaImage header, for what ITK does not tell: where the voxels lie.
struct TextHeader {
    std::map<std::string, std::string> fields;  ///< Keys are in lower case, without spaces.
    std::map<std::string, std::string> custom;  ///< NRRD's `key:=value` lines, as they are.
    std::uint64_t end = 0;                      ///< The offset after its last line.
    bool complete = false;                      ///< Whether its last line was found before the file ended.

    [[nodiscard]] std::string operator[](const std::string& key) const;
};

/// Reads `key <separator> value` lines up to the first whose key satisfies `isLast`.
[[nodiscard]] TextHeader readTextHeader(const std::filesystem::path& file, char separator,
                                        const std::function<bool(const std::string& key)>& isLast);

[[nodiscard]] TextHeader readNrrdLines(const std::filesystem::path& file);

}  // namespace limn::io
