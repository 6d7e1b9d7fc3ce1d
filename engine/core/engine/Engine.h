#pragma once

#include <functional>
#include <memory>

#include "engine/core/engine/Services.h"
#include "engine/core/messages/Commands.h"
#include "engine/core/messages/Events.h"

namespace limn {

/// The engine thread. It carries out commands one at a time, in order, and drops none.
class Engine {
public:
    /// `publish` is called on the engine thread.
    Engine(Services services, std::function<void(Event)> publish);
    /// Finishes the commands that are queued, and stops the trainer.
    ~Engine();

    /// Returns at once. Any thread may call it.
    RequestId post(Command command);

private:
    class Worker;
    std::unique_ptr<Worker> worker_;
};

}  // namespace limn
