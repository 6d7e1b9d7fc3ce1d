#pragma once

#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "app/script/ScriptRequest.h"
#include "engine/core/engine/Engine.h"

namespace limn::app {

/// Sends the engine one request at a time, and gathers its events into the reply.
class ScriptClient {
public:
    explicit ScriptClient(Services services);

    /// Also waits for what the request leaves to the background. Throws Error if it names a case that does not exist.
    nlohmann::ordered_json ask(ScriptRequest request);

private:
    void awaitResultsOf(const Command& command);
    [[nodiscard]] bool isAnswered() const;
    void notice(const std::string& message);
    void receive(const Event& event);

    std::mutex mutex_;
    std::condition_variable answered_;
    nlohmann::ordered_json reply_, details_ = nlohmann::ordered_json::object();
    bool exporting_ = false;
    std::string howToInsist_;  ///< Follows the error, if the request would have destroyed work.
    std::set<std::string> thumbnailsDue_;

    LearningChanged status_;
    LabelScheme labels_;
    std::vector<CaseSummary> cases_;
    std::optional<std::string> nextReady_;
    std::string storageProblem_;
    Engine engine_;  // Last, so that its thread ends first.
};

}  // namespace limn::app
