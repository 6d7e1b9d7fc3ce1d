#include "engine/core/platform/StopSignals.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace limn {
namespace {

// `timeout` and batch systems signal a process and then its group, which is one request.
constexpr std::int64_t echoMs = 250;

std::atomic<int> caught = 0;
std::atomic<std::int64_t> caughtAtMs = 0;

void dieOf(int number) {
    std::signal(number, SIG_DFL);
    std::raise(number);
}

void onSignal(int number) {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
    if (std::int64_t first = 0; caughtAtMs.compare_exchange_strong(first, now))
        caught = number;
    else if (now - first > echoMs)
        dieOf(number);
}

}  // namespace

void catchStopSignals() {
    for (const int number : {SIGINT, SIGTERM, SIGUSR1}) {
        struct sigaction action{};
        if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
        action.sa_handler = onSignal;
        action.sa_flags = SA_RESTART;
        sigaction(number, &action, nullptr);
    }
}

bool stopSignalCaught() { return caught != 0; }

void passOnStopSignal() {
    if (stopSignalCaught()) dieOf(caught);
}

}  // namespace limn
