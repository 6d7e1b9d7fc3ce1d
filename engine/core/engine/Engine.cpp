#include "engine/core/engine/Engine.h"

#include <chrono>
#include <new>
#include <utility>

#include "engine/core/engine/Dispatcher.h"
#include "engine/core/platform/Sleep.h"

namespace limn {

Engine::Engine(Services services, Publish publish) : publish_(std::move(publish)) {
    const std::chrono::milliseconds interval = services.watchInterval;
    dispatcher_ = std::make_unique<Dispatcher>(std::move(services), publish_, std::bind_front(&Engine::defer, this));
    timer_ = std::jthread([this, interval](const std::stop_token& stop) {
        while (sleepFor(interval, stop)) {
            defer([this] { dispatcher_->watch(); });
            thread_.run([] {}, [] {}).wait();  // So that a slow disk leaves time for commands.
        }
    });
}

Engine::~Engine() {
    timer_ = {};
    // Models and the trainer end on the thread that used them. Until then, their threads may still defer jobs.
    thread_.run([this] { dispatcher_.reset(); }, [] {}).wait();
}

RequestId Engine::post(Command command) {
    const std::scoped_lock lock(posting_);
    const RequestId request = ++lastRequest_;
    if (traitsOf(command).role == Role::Open || std::holds_alternative<OpenNextCase>(command))
        std::exchange(movedOn_, {}).request_stop();
    thread_.post([this, request, queued = std::move(command), movedOn = movedOn_.get_token()] {
        publish_(answer(request, queued, movedOn));
    });
    return request;
}

void Engine::defer(std::function<void()> job) {
    thread_.post([this, deferred = std::move(job)] {
        if (dispatcher_) try {
                deferred();
                dispatcher_->update();
            } catch (const std::exception& error) {
                publish_(Notice{error.what()});
            }
    });
}

Event Engine::answer(RequestId request, const Command& command, const std::stop_token& movedOn) try {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    RequestDone done = dispatcher_->carryOut(command, movedOn);
    done.request = request;
    done.milliseconds = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    return done;
} catch (const std::bad_alloc&) {
    return RequestFailed{request, "There is not enough memory for this. Close other programs and try again."};
} catch (const Overridable& refusal) {
    return RequestFailed{request, refusal.what(), true};
} catch (const std::exception& error) {
    return RequestFailed{request, error.what()};
}

}  // namespace limn
