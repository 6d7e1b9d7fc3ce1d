#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "app/training/Arguments.h"
#include "engine/core/platform/ChildProcess.h"
#include "engine/core/training/StallMonitor.h"

namespace limn::app {

/// This process's place among those of one training. With `--ranks` it is rank 0 and starts the others; otherwise
/// the variables that torchrun sets say where it stands.
class Ranks {
public:
    /// Throws UsageError.
    explicit Ranks(const TrainArguments& arguments);

    [[nodiscard]] int rank() const { return membership_.rank; }
    [[nodiscard]] int size() const { return membership_.size; }
    [[nodiscard]] int onThisMachine() const { return membership_.localSize; }
    /// This rank's own device, and its share of the cores.
    [[nodiscard]] ComputeOptions shareOf(ComputeOptions options) const;

    /// Waits for the others. `beforeDying` gets the message with which the process is about to end.
    [[nodiscard]] std::shared_ptr<learn::ProcessGroup> join(const learn::Device& device,
                                                            std::function<void(const std::string&)> beforeDying = {});
    /// Gives up if this rank has been stuck for too long on work of its own.
    void heed(const Heartbeat& beat);
    /// Tells the others and ends the process. It returns only if there are none.
    void giveUp(const std::string& cause);
    /// Waits for the others' end.
    void leave();

private:
    struct Child {
        std::promise<void> ended;
        std::unique_ptr<ChildProcess> process;
    };

    void startOthers(learn::ProcessGroup& team, int port);
    [[noreturn]] void die(const std::string& message);

    learn::Membership membership_;
    bool startsOthers_ = false;
    std::function<void(const std::string&)> beforeDying_;
    std::mutex mutex_;
    std::shared_ptr<learn::ProcessGroup> team_;
    std::list<Child> children_;  ///< After the team, which hears of their ends.
};

}  // namespace limn::app
