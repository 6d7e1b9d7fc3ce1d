#include "engine/learn/runtime/ranks/Watch.h"

#include <algorithm>
#include <format>

#include "engine/core/platform/Process.h"

namespace limn::learn {
namespace {

using namespace std::chrono_literals;

// Silence is counted in beats, so that a training that is suspended as a whole wakes up with nobody to blame.
constexpr auto beat = 250ms, patienceToJoin = 600'000ms, patienceOnceSuspicious = 1500ms;

// A line is the rank's whereabouts, a count and, if it has given up, why.
constexpr char separator = '\n';

std::string whereabouts() { return std::format("process {} on {}", processId(), thisHost()); }

std::string causeIn(const std::string& line) {
    return line.empty() ? "" : line.substr(line.find(separator, line.find(separator) + 1) + 1);
}

}  // namespace

Watch::Watch(const Membership& membership, Exchange exchange, std::function<void(const std::string&)> lost)
    : membership_(membership),
      exchange_(std::move(exchange)),
      lost_(std::move(lost)),
      heard_(membership.size),
      poster_([this](const std::stop_token& stop) { post(stop); }),
      judge_([this](const std::stop_token& stop) { judge(stop); }) {}

Watch::~Watch() { standDown(); }

void Watch::post(const std::stop_token& stop) {
    const std::string place = whereabouts();
    std::unique_lock lock(mutex_);
    for (std::int64_t count = 0; !stop.stop_requested(); ++count) {
        const std::string cause = cause_;
        lock.unlock();
        std::vector<std::string> lines;
        try {
            lines = exchange_(std::format("{0}{1}{2}{1}{3}", place, separator, count, cause));
        } catch (const std::exception&) {
            return;  // The judge sees that even this rank's own line no longer changes.
        }
        lock.lock();
        for (std::size_t rank = 0; rank < lines.size(); ++rank)
            if (lines[rank] != heard_[rank].line) heard_[rank].line = lines[rank], heard_[rank].silentBeats = 0;
        changed_.notify_all();
        changed_.wait_for(lock, stop, beat, [&] { return cause_ != cause; });
    }
}

void Watch::judge(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, stop, beat, [&] { return !onDuty_; }) && !stop.stop_requested()) {
        for (Heard& heard : heard_) ++heard.silentBeats;
        if (const std::string sentence = verdict(); !sentence.empty()) {
            lock.unlock();
            return lost_(sentence);
        }
    }
}

std::string Watch::nameOf(int rank) const {
    const std::string& line = heard_[rank].line;
    return std::format("Rank {}{}", rank, line.empty() ? "" : " (" + line.substr(0, line.find(separator)) + ")");
}

std::string Watch::verdict() const {
    for (int rank = 0; rank < membership_.size; ++rank)
        if (const std::string cause = causeIn(heard_[rank].line); !cause.empty())
            return std::format("{} gave up: {}", nameOf(rank), cause);
    // By a second beat, a last word from that rank would have been read.
    for (int rank = 0; rank < membership_.size; ++rank)
        if (!heard_[rank].ending.empty() && heard_[rank].silentBeats > 2)
            return std::format("{} {}.", nameOf(rank), heard_[rank].ending);

    const auto silence = [&](int rank) { return heard_[rank].silentBeats * beat; };
    const auto patience = suspicious_ ? std::min(membership_.patience, patienceOnceSuspicious) : membership_.patience;
    // While the store is silent, so is everybody.
    if (silence(membership_.rank) > patience / 2) {
        if (silence(membership_.rank) <= patience) return {};
        return (membership_.launcherHostsStore ? "The launcher at " + membership_.host : nameOf(0)) +
               " has died or stopped answering.";
    }
    for (int rank = 0; rank < membership_.size; ++rank)
        if (heard_[rank].line.empty() ? silence(rank) > patienceToJoin : silence(rank) > patience)
            return nameOf(rank) + (heard_[rank].line.empty() ? " never joined." : " has died or stopped answering.");
    return {};
}

void Watch::abandon(const std::string& cause) {
    std::unique_lock lock(mutex_);
    onDuty_ = false;
    cause_ = cause;
    changed_.notify_all();
    changed_.wait_for(lock, 8 * beat, [&] { return causeIn(heard_[membership_.rank].line) == cause; });
    // The store may go with this process, and the others have yet to read it.
    if (membership_.rank == 0 && !membership_.launcherHostsStore)
        changed_.wait_for(lock, 2 * beat, [] { return false; });
}

void Watch::noteEnd(int rank, const std::string& how) {
    const std::scoped_lock lock(mutex_);
    heard_[rank].ending = how;
    heard_[rank].silentBeats = 0;
}

void Watch::suspect(const std::string& failure) {
    std::unique_lock lock(mutex_);
    suspicious_ = true;
    changed_.wait_for(lock, 4 * patienceOnceSuspicious, [] { return false; });
    onDuty_ = false;
    lock.unlock();
    lost_(std::format("Rank {} lost touch with the others: {}", membership_.rank, failure));
}

void Watch::standDown() {
    const std::scoped_lock lock(mutex_);
    onDuty_ = false;
    changed_.notify_all();
}

}  // namespace limn::learn
