#pragma once

#include <atomic>
#include <memory>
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
    [[nodiscard]] Event answer(RequestId request, const Command& command);

    Publish publish_;
    std::atomic<RequestId> lastRequest_ = 0;
    std::unique_ptr<Dispatcher> dispatcher_;
    BackgroundThread thread_{0};
    std::jthread timer_;
};

}  // namespace limn
