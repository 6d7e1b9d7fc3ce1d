#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace limn {

struct TrainerSettings {
    std::vector<std::string> command{};  ///< A program that speaks TrainerProtocol.h, and its arguments.
    std::chrono::milliseconds patience = std::chrono::seconds(45);  ///< With a stall or a silence.
    std::uint64_t versionBudgetBytes = 1'000'000'000;               ///< For each study.
};

}  // namespace limn
