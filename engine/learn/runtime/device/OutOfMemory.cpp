#include "engine/learn/runtime/device/OutOfMemory.h"

#include <c10/util/Exception.h>

#include <algorithm>
#include <array>
#include <new>
#include <string_view>

#include "engine/learn/runtime/device/Gpu.h"

namespace limn::learn {
namespace {

// Only LibTorch's allocator throws a type of its own. CUDA and its libraries also take memory, for their code and
// their handles.
bool meansGpuIsFull(std::string_view message) {
    constexpr std::array signs{"CUDA error: out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED"};
    return std::ranges::any_of(signs, [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

}  // namespace

bool fitsInMemory(const std::function<void()>& work) {
    const std::int64_t refusedBefore = refusalsOfAllGpus();
    try {
        work();
        return true;
    } catch (const OutOfMemory&) {
        return false;
    } catch (const c10::OutOfMemoryError&) {
        return false;
    } catch (const std::bad_alloc&) {
        return false;
    } catch (const Error&) {
        throw;
    } catch (const std::exception& failure) {
        // cuDNN finds no engine if none supports a convolution, but also if none had room to work in.
        const std::string_view message = failure.what();
        const bool noRoomForEngine =
            message.find("unable to find an engine") != std::string_view::npos && refusalsOfAllGpus() > refusedBefore;
        if (!meansGpuIsFull(message) && !noRoomForEngine) throw;
        return false;
    }
}

}  // namespace limn::learn
