#pragma once

#include <string>

#include "app/script/ScriptRequest.h"
#include "engine/core/engine/BlockingClient.h"

namespace limn::app {

/// Sends the engine one request at a time, and gathers its events into the reply.
class ScriptClient {
public:
    explicit ScriptClient(Services services);

    /// The reply to one line. It also waits for what the request leaves to the background.
    Json ask(std::string_view line);

private:
    /// Throws Error if the request fails.
    Json carryOut(ScriptRequest request);
    void notice(const std::string& message);
    void receive(const Event& event);

    EngineState state_;
    Json details_ = Json::object();  ///< What has happened since the last reply, for the next.
    BlockingClient engine_;          // Last, so that its thread ends first.
};

}  // namespace limn::app
