#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/script/Replies.h"

namespace limn::app {

/// One line of `limn script`.
struct ScriptRequest {
    Command command;
    /// What the reply waits for once the command is done, and for how long at most. It may throw Error.
    std::function<bool(const EngineState&)> until{};
    std::optional<double> seconds{};
    /// What the reply has besides that of any request.
    std::function<Json(EngineState&)> describe{};
    /// Follows the error, if the command would have destroyed work.
    std::string howToInsist = R"(Name another file, or add "force":true.)";
    std::vector<std::string> unusedKeys{};  ///< Probably misspelt.
};

/// Throws Error if the line is not a request of docs/reference/scripting.md.
[[nodiscard]] ScriptRequest parseScriptRequest(std::string_view line);

}  // namespace limn::app
