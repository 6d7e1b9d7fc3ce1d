#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/messages/Commands.h"

namespace limn::app {

/// One line of `limn script`.
struct ScriptRequest {
    Command command;
    std::vector<std::string> unusedKeys;  ///< Probably misspelt.
    bool listsCases = false;
};

/// Throws Error if the line is not a request of docs/scripting.md.
[[nodiscard]] ScriptRequest parseScriptRequest(std::string_view line);

}  // namespace limn::app
