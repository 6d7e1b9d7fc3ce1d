#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace limn {

/// What a report of `limn evaluate` holds for the window, which opens those cases beside their truth.
struct WorstCases {
    struct Case {
        std::string id;
        double dice = 0;
        std::filesystem::path prediction{};  ///< Empty if it is the model's.
    };

    std::filesystem::path dataset{}, model{};
    std::vector<Case> cases{};  ///< The lowest first.
};

/// An HTML element that shows nothing.
[[nodiscard]] std::string asHtml(const WorstCases& worst);
/// Throws Error unless the file is such a report.
[[nodiscard]] WorstCases readWorstCases(const std::filesystem::path& report);

}  // namespace limn
