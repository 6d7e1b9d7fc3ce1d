#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/core/platform/CpuBudget.h"

namespace limn::io {

[[nodiscard]] inline std::size_t readingThreads() { return threadsAllowed(std::min(usableCores(), 16)); }
/// Fewer where each holds a whole volume.
[[nodiscard]] inline std::size_t imageReadingThreads() { return std::min<std::size_t>(readingThreads(), 4); }

/// Calls `work(n)` for each n below `count`. If any throw, it stops early and throws what the lowest of them did.
/// The threads are new, and not a pool's, so that they have the caller's priority.
template <class Work>
void inParallel(std::size_t count, const Work& work, std::size_t threads = readingThreads()) {
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::size_t failedAt = count;
    std::exception_ptr failure;
    const auto run = [&] {
        for (std::size_t n = next++; n < count; n = next++) {
            try {
                work(n);
            } catch (...) {
                next = count;
                const std::scoped_lock lock(mutex);
                if (n < failedAt) failure = std::current_exception();
                failedAt = std::min(failedAt, n);
            }
        }
    };
    {
        std::vector<std::jthread> helpers(std::max<std::size_t>(1, std::min(count, threads)) - 1);
        for (std::jthread& helper : helpers) helper = std::jthread(run);
        run();
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace limn::io
