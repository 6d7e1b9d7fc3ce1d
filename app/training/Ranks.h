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
/// the variables that torchrun or srun sets say where it stands.
class Ranks {
public:
    /// Throws UsageError.
    explicit Ranks(const TrainArguments& arguments);

    [[nodiscard]] int rank() const { return membership_.rank; }
    [[nodiscard]] int size() const { return membership_.size; }
    [[nodiscard]] int onThisMachine() const { return membership_.localSize; }
    /// This rank's own device, and its share of the cores.
    [[nodiscard]] ComputeOptions shareOf(ComputeOptions options) const;

    /// Meets the others, does the work, and waits for their end. If any rank fails, all end their processes, and
    /// `beforeDying` gets the message.
    void train(const learn::Device& device, StallMonitor& monitor,
               const std::function<void(std::shared_ptr<learn::ProcessGroup>)>& work,
               std::function<void(const std::string&)> beforeDying = {});
    /// Gives up if this rank has been stuck for too long on work of its own.
    void heed(const Heartbeat& beat);

private:
    struct Child {
        std::promise<void> ended;
        std::unique_ptr<ChildProcess> process;
    };

    void join(const learn::Device& device);
    void startOthers(learn::ProcessGroup& group, int port);
    /// Tells the others and ends the process. It returns only if there are none.
    void giveUp(const std::string& cause);
    [[noreturn]] void die(const std::string& message);

    std::vector<std::string> command_;
    learn::Membership membership_;
    bool startsOthers_ = false;
    std::function<void(const std::string&)> beforeDying_;
    std::mutex mutex_;
    std::shared_ptr<learn::ProcessGroup> group_;
    std::list<Child> children_;  ///< After the group, which hears of their ends.
};

}  // namespace limn::app
