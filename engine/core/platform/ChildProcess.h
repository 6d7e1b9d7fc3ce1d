#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "engine/core/platform/Descriptor.h"

namespace limn {

/// A program that talks in lines over its standard input and output.
/// It never outlives this object or the thread that made it, even if this process is killed.
class ChildProcess {
public:
    struct Ending {
        int exitStatus = 0;
        int signal = 0;  ///< What killed it, or 0 if it exited.

        [[nodiscard]] bool killed() const;              ///< Outright, as the system does when memory runs out.
        [[nodiscard]] std::string description() const;  ///< Such as "exited with status 3".
    };

    /// One that gives way runs at the lowest priority, and is the first to go when memory runs out.
    /// An equal is in this process's group, so the terminal suspends both.
    enum class Standing : bool { GivesWay, Equal };

    /// The handlers are called on other threads, `onEnd` last. Throws Error if the program cannot be started.
    ChildProcess(const std::vector<std::string>& command, std::function<void(std::string)> onLine,
                 std::function<void(Ending)> onEnd, Standing standing = Standing::GivesWay);
    /// Kills the program and its own children.
    ~ChildProcess();
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;

    /// Never waits. A line for a program that has ended is dropped.
    void send(const std::string& line);
    void suspend() const;
    void resume() const;
    [[nodiscard]] bool isSuspended() const;

private:
    void writeLines(const std::stop_token& stop);
    void readLines(const std::function<void(std::string)>& onLine) const;
    [[nodiscard]] Ending awaitEnd() const;

    int pid_ = 0;
    Descriptor socket_;
    std::mutex mutex_;
    std::condition_variable_any outboxFilled_;
    std::string outbox_;
    std::jthread writer_, watcher_;
};

/// A command or an environment as a program is started with it, ended by null.
[[nodiscard]] std::vector<char*> pointersTo(std::vector<std::string>& words);

}  // namespace limn
