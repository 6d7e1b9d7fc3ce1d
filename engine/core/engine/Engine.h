#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>

#include "engine/core/engine/Services.h"
#include "engine/core/messages/Events.h"
#include "engine/core/platform/BackgroundThread.h"

namespace limn {

class Dispatcher;

/// The engine thread. It carries out commands one at a time, in order, and drops none.
class Engine {
public:
    /// `publish` is called on the engine thread.
    Engine(Services services, Publish publish);
    /// Finishes the commands that are queued, and stops the trainer.
    ~Engine();

    /// Returns at once. Any thread may call it.
    RequestId post(Command command);

private:
    void defer(std::function<void()> job);
    [[nodiscard]] Event answer(RequestId request, const Command& command, const std::stop_token& movedOn);

    Publish publish_;
    std::mutex posting_;
    RequestId lastRequest_ = 0;
    std::stop_source movedOn_;  ///< Stops the unasked proposal of a case that the user is already leaving.
    std::unique_ptr<Dispatcher> dispatcher_;
    BackgroundThread thread_{0};
    std::jthread timer_;
};

}  // namespace limn
