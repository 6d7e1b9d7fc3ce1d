#pragma once

#include <filesystem>
#include <string>

#include "app/cli/CommandSpec.h"

namespace limn::app {

struct WindowArguments {
    std::filesystem::path path{}, model{};
    std::string reader{};
    bool learn = false, demo = false;
    std::filesystem::path demoFolder{};  ///< If empty, the usual one.
    ComputeOptions compute{};
};

int openWindow(const WindowArguments& given);

}  // namespace limn::app
