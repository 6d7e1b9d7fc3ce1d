#include "engine/core/engine/Engine.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <new>
#include <optional>
#include <thread>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/engine/Workspace.h"

namespace limn {

class Engine::Worker {
public:
    Worker(Services services, Publish publish) : publish_(std::move(publish)), watchInterval_(services.watchInterval) {
        workspace_ = std::make_unique<Workspace>(std::move(services), publish_, [this](Job job) {
            const std::scoped_lock lock(mutex_);
            if (!closing_) push(std::move(job));
        });
        thread_ = std::thread([this] { run(); });
    }
    ~Worker() {
        {
            const std::scoped_lock lock(mutex_);
            closing_ = true;
            push({});
        }
        thread_.join();
    }
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    RequestId post(Command command) {
        const std::scoped_lock lock(mutex_);
        const RequestId request = ++lastRequest_;
        push([this, request, queued = std::move(command)] { publish_(answer(request, queued)); });
        return request;
    }

private:
    using Clock = std::chrono::steady_clock;
    using Job = std::function<void()>;  ///< An empty one ends the thread.

    void push(Job job) {
        jobs_.push_back(std::move(job));
        jobQueued_.notify_one();
    }

    Job nextJob() {
        std::unique_lock lock(mutex_);
        jobQueued_.wait_until(lock, nextWatch_, [this] { return !jobs_.empty(); });
        if (jobs_.empty() || Clock::now() >= nextWatch_)
            return [this] {
                nextWatch_ = Clock::now() + watchInterval_;
                workspace_->watch();
                nextWatch_ = Clock::now() + watchInterval_;  // So that a slow disk leaves time for commands.
            };
        Job job = std::move(jobs_.front());
        jobs_.pop_front();
        return job;
    }

    void run() {
        while (const Job job = nextJob()) try {
                job();
            } catch (const std::exception& error) {
                publish_(Notice{error.what()});
            }
        workspace_.reset();  // Models and the trainer end on the thread that used them.
    }

    Event answer(RequestId request, const Command& command) {
        try {
            const Clock::time_point start = Clock::now();
            RequestDone done = workspace_->carryOut(command);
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
    }

    Publish publish_;
    std::chrono::milliseconds watchInterval_;
    Clock::time_point nextWatch_ = Clock::now() + watchInterval_;
    std::mutex mutex_;
    std::condition_variable jobQueued_;
    std::deque<Job> jobs_;
    RequestId lastRequest_ = 0;
    bool closing_ = false;
    std::unique_ptr<Workspace> workspace_;
    std::thread thread_;
};

Engine::Engine(Services services, std::function<void(Event)> publish)
    : worker_(std::make_unique<Worker>(std::move(services), std::move(publish))) {}

Engine::~Engine() = default;

RequestId Engine::post(Command command) { return worker_->post(std::move(command)); }

}  // namespace limn
