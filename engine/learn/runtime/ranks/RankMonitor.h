#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "engine/learn/runtime/ranks/ProcessGroup.h"

namespace limn::learn {

/// Finds out which rank is at fault. A collective call only fails, or waits for ever, and cannot say.
/// Each rank posts a line a few times a second, and reads those of the others.
class RankMonitor {
public:
    /// Posts this rank's line and returns all the ranks', empty for one that has posted none. It may throw or block.
    using Exchange = std::function<std::vector<std::string>(const std::string&)>;

    RankMonitor(const Membership& membership, Exchange exchange, std::function<void(const std::string&)> lost);
    ~RankMonitor();

    /// Returns once the others can know, or cannot be told.
    void abandon(const std::string& cause);
    void noteEnd(int rank, const std::string& how);
    /// A collective call has failed. Looks harder for a few seconds, and then blames the failure itself.
    void suspect(const std::string& failure);
    /// No rank is blamed from now on.
    void stopChecking();
    /// Posts and reads no more, so that the store may go.
    void leaveStore() { poster_ = {}; }

private:
    struct Peer {
        std::string line{}, ending{};
        int silentBeats = 0;
    };

    void post(const std::stop_token& stop);
    void check(const std::stop_token& stop);
    [[nodiscard]] std::string findFault() const;
    [[nodiscard]] std::string nameOf(int rank) const;

    Membership membership_;
    Exchange exchange_;
    std::function<void(const std::string&)> lost_;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<Peer> peers_;
    std::string cause_;
    bool suspicious_ = false, checking_ = true;
    std::jthread poster_, checker_;
};

}  // namespace limn::learn
