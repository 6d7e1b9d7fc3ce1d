#pragma once

#include <string>

namespace limn::learn {

struct Device {
    int cudaIndex = -1;    ///< -1 is the CPU.
    int threads = 1;       ///< For work on the CPU.
    std::string name{};    ///< "CPU", or the card's name.
    std::string reason{};  ///< Why a GPU is not in use, where `auto` fell back to the CPU.

    [[nodiscard]] bool isCuda() const { return cudaIndex >= 0; }
};

}  // namespace limn::learn
