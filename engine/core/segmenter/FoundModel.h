#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace limn {

/// Another tool's model on this machine, as far as that shows without reading its weights.
struct FoundModel {
    std::string tool, name;
    std::filesystem::path folder;  ///< What to import.
    std::string licence{};
    std::vector<std::string> labels{};  ///< None if it answers prompts for any.
    std::string problem{};              ///< Why it cannot be imported, if that is plain.
};

}  // namespace limn
