#include "engine/learn/runtime/device/SideBySide.h"

#include <ATen/Parallel.h>
#include <ATen/ThreadLocalState.h>
#include <omp.h>

#include <exception>
#include <tuple>
#include <vector>

namespace limn::learn {

void sideBySide(int count, int threads, const std::function<void(int)>& work) {
    const at::ThreadLocalState ofCaller;
    std::vector<std::exception_ptr> failures(count);
#pragma omp parallel num_threads(threads)
    {
        std::ignore = at::get_num_threads();  // Its first call on a thread would undo the next line.
        omp_set_num_threads(1);
#pragma omp for schedule(dynamic) nowait
        for (int index = 0; index < count; ++index) try {
                const at::ThreadLocalStateGuard likeCaller(ofCaller);
                work(index);
            } catch (...) {
                failures[index] = std::current_exception();
            }
    }
    for (const std::exception_ptr& failure : failures)
        if (failure) std::rethrow_exception(failure);
}

}  // namespace limn::learn
