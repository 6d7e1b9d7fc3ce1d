#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/engine/Engine.h"

namespace limn {

/// For a client that sends one command at a time, and waits. It must hold `mutex` whenever it is not idle.
class BlockingClient {
public:
    std::mutex mutex;

    /// `observe` is called with each event, on the engine thread and under `mutex`.
    BlockingClient(Services services, Publish observe)
        : engine_(std::move(services), [this, hear = std::move(observe)](Event event) {
              const std::scoped_lock lock(mutex);
              if (std::holds_alternative<RequestDone>(event) || std::holds_alternative<RequestFailed>(event))
                  reply_ = std::move(event);
              else
                  hear(std::move(event));
              if (reply_) changed_.notify_one();
          }) {}

    /// Throws Error if the command fails, or Overridable if it would have destroyed work.
    RequestDone ask(Command command) {
        reply_.reset();
        engine_.post(std::move(command));
        waitUntil([this] { return reply_.has_value(); });
        const auto* failed = std::get_if<RequestFailed>(&*reply_);
        if (failed == nullptr) return std::get<RequestDone>(*reply_);
        if (failed->overridable) throw Overridable(failed->message);
        throw Error(failed->message);
    }

    /// After a command, looks again at each event. Returns false if the time runs out.
    bool waitUntil(const std::function<bool()>& condition, std::optional<double> seconds = {}) {
        if (seconds) return changed_.wait_for(mutex, std::chrono::duration<double>(*seconds), condition);
        changed_.wait(mutex, condition);
        return true;
    }

private:
    std::condition_variable_any changed_;
    std::optional<Event> reply_;
    Engine engine_;  // Last, so that its thread ends first.
};

}  // namespace limn
