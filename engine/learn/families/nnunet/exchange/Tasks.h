#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace limn::learn::nnunet {

/// One of TotalSegmentator's, by the facts of its release 2.18. Its model folders do not hold them.
struct Task {
    struct Part {
        std::string dataset;  ///< The start of its folder's name.
        int labels;           ///< The next so many of the task's.
    };

    std::string name, modality, trainer;
    double spacingMm, overlap;
    std::vector<Part> parts;
    std::vector<std::string> labels;  ///< For the values from 1 on.
};
inline constexpr const char* licenceOfTasks = "Apache-2.0";

/// Null if that trained-model folder is a part of none.
[[nodiscard]] const Task* taskOf(const std::filesystem::path& trained);
/// The trained-model folders of all its parts, which lie beside that of one. Throws Error if one is missing.
[[nodiscard]] std::vector<std::filesystem::path> partsBeside(const std::filesystem::path& trained, const Task& task);

}  // namespace limn::learn::nnunet
