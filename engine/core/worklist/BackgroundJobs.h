#pragma once

#include <memory>
#include <utility>

#include "engine/core/messages/Events.h"
#include "engine/core/platform/BackgroundThread.h"

namespace limn {

/// One object's work on a background thread. The thread outlives it, so that closing a study waits for no such work.
/// The work must therefore not use that object.
class BackgroundJobs {
public:
    BackgroundJobs(BackgroundThread& thread, Defer defer) : thread_(thread), defer_(std::move(defer)) {}

    /// `done` is called on the engine thread once the result is ready, unless this object has gone by then.
    template <class Work>
    [[nodiscard]] auto run(Work work, const std::function<void()>& done) {
        const auto ifAlive = [alive = std::weak_ptr(alive_), done] {
            if (!alive.expired()) done();
        };
        return thread_.run(std::move(work), std::bind_front(defer_, ifAlive));
    }
    template <class Value>
    void discard(Value value) {
        thread_.discard(std::move(value));
    }

private:
    BackgroundThread& thread_;
    Defer defer_;
    std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

/// The threads of every study that is opened.
struct StudyThreads {
    BackgroundThread preloading{5};  ///< Ahead of the trainer, as the user may come to wait for it.
    BackgroundThread labelWriting{5};
    BackgroundThread thumbnails{19};
};

}  // namespace limn
