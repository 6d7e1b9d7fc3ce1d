#include "engine/learn/runtime/ranks/RankMonitor.h"

#include <algorithm>
#include <format>

#include "engine/core/platform/Process.h"

namespace limn::learn {
namespace {

using namespace std::chrono_literals;

// Silence is counted in beats, so that a training that is suspended as a whole wakes up with nobody to blame.
constexpr auto beat = 250ms, patienceToJoin = 600'000ms, patienceOnceSuspicious = 1500ms;

// A line is the rank's location, a count and, if it has given up, why.
constexpr char separator = '\n';

std::string location() { return std::format("process {} on {}", processId(), thisHost()); }

std::string causeIn(const std::string& line) {
    return line.empty() ? "" : line.substr(line.find(separator, line.find(separator) + 1) + 1);
}

}  // namespace

RankMonitor::RankMonitor(const Membership& membership, Exchange exchange, std::function<void(const std::string&)> lost)
    : membership_(membership),
      exchange_(std::move(exchange)),
      lost_(std::move(lost)),
      peers_(membership.size),
      poster_([this](const std::stop_token& stop) { post(stop); }),
      checker_([this](const std::stop_token& stop) { check(stop); }) {}

RankMonitor::~RankMonitor() { stopChecking(); }

void RankMonitor::post(const std::stop_token& stop) {
    const std::string place = location();
    std::unique_lock lock(mutex_);
    for (std::int64_t count = 0; !stop.stop_requested(); ++count) {
        const std::string cause = cause_;
        lock.unlock();
        std::vector<std::string> lines;
        try {
            lines = exchange_(std::format("{0}{1}{2}{1}{3}", place, separator, count, cause));
        } catch (const std::exception&) {
            return;  // The checker sees that even this rank's own line no longer changes.
        }
        lock.lock();
        for (std::size_t rank = 0; rank < lines.size(); ++rank)
            if (lines[rank] != peers_[rank].line) peers_[rank].line = lines[rank], peers_[rank].silentBeats = 0;
        changed_.notify_all();
        changed_.wait_for(lock, stop, beat, [&] { return cause_ != cause; });
    }
}

void RankMonitor::check(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, stop, beat, [&] { return !checking_; }) && !stop.stop_requested()) {
        for (Peer& peer : peers_) ++peer.silentBeats;
        if (const std::string sentence = findFault(); !sentence.empty()) {
            lock.unlock();
            return lost_(sentence);
        }
    }
}

std::string RankMonitor::nameOf(int rank) const {
    const std::string& line = peers_[rank].line;
    return std::format("Rank {}{}", rank, line.empty() ? "" : " (" + line.substr(0, line.find(separator)) + ")");
}

std::string RankMonitor::findFault() const {
    for (int rank = 0; rank < membership_.size; ++rank)
        if (const std::string cause = causeIn(peers_[rank].line); !cause.empty())
            return std::format("{} gave up: {}", nameOf(rank), cause);
    // By a second beat, a last word from that rank would have been read.
    for (int rank = 0; rank < membership_.size; ++rank)
        if (!peers_[rank].ending.empty() && peers_[rank].silentBeats > 2)
            return std::format("{} {}.", nameOf(rank), peers_[rank].ending);

    const auto silence = [&](int rank) { return peers_[rank].silentBeats * beat; };
    const auto patience = suspicious_ ? std::min(membership_.patience, patienceOnceSuspicious) : membership_.patience;
    // While the store is silent, so is everybody.
    if (silence(membership_.rank) > patience / 2) {
        if (silence(membership_.rank) <= patience) return {};
        return (membership_.launcherHostsStore ? "The launcher at " + membership_.host : nameOf(0)) +
               " has died or stopped answering.";
    }
    for (int rank = 0; rank < membership_.size; ++rank)
        if (peers_[rank].line.empty() ? silence(rank) > patienceToJoin : silence(rank) > patience)
            return nameOf(rank) + (peers_[rank].line.empty() ? " never joined." : " has died or stopped answering.");
    return {};
}

void RankMonitor::abandon(const std::string& cause) {
    std::unique_lock lock(mutex_);
    checking_ = false;
    cause_ = cause;
    changed_.notify_all();
    changed_.wait_for(lock, 8 * beat, [&] { return causeIn(peers_[membership_.rank].line) == cause; });
    // The store may go with this process, and the others have yet to read it.
    if (membership_.rank == 0 && !membership_.launcherHostsStore)
        changed_.wait_for(lock, 2 * beat, [] { return false; });
}

void RankMonitor::noteEnd(int rank, const std::string& how) {
    const std::scoped_lock lock(mutex_);
    peers_[rank].ending = how;
    peers_[rank].silentBeats = 0;
}

void RankMonitor::suspect(const std::string& failure) {
    std::unique_lock lock(mutex_);
    suspicious_ = true;
    changed_.wait_for(lock, 4 * patienceOnceSuspicious, [] { return false; });
    checking_ = false;
    lock.unlock();
    lost_(std::format("Rank {} lost touch with the others: {}", membership_.rank, failure));
}

void RankMonitor::stopChecking() {
    const std::scoped_lock lock(mutex_);
    checking_ = false;
    changed_.notify_all();
}

}  // namespace limn::learn
