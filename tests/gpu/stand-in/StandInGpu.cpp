#include "tests/gpu/stand-in/StandInGpu.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>
#include <c10/core/CPUAllocator.h>

#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/device/Torch.h"

namespace limn::learn {
namespace {

class Blocks {
public:
    void add(const void* start, std::size_t size) {
        sizes_[static_cast<const std::byte*>(start)] = size;
        peak = std::max(peak, held += size);
    }
    void remove(const void* start) {
        if (const auto block = sizes_.extract(static_cast<const std::byte*>(start))) held -= block.mapped();
    }
    [[nodiscard]] bool hold(const void* start, std::size_t count) const {
        const auto* first = static_cast<const std::byte*>(start);
        const auto next = sizes_.upper_bound(first);
        return next != sizes_.begin() && first + count <= std::prev(next)->first + std::prev(next)->second;
    }

    std::uint64_t held = 0, peak = 0;

private:
    std::map<const std::byte*, std::size_t> sizes_;
};

// LibTorch's hooks are plain functions, and memory may outlive the stand-in, so there is one card for the process.
struct Card {
    std::mutex mutex;
    Blocks memory, pinned;
    std::uint64_t capacity = 0;
    std::int64_t refusals = 0;
    StandInGpu::Counts counts;
    std::optional<std::pair<StandInGpu::Fault, std::int64_t>> coming;
    bool lost = false;
};

Card& card() {
    static auto* const only = new Card;
    return *only;
}

std::unique_lock<std::mutex> lockWorkingCard() {
    std::unique_lock lock(card().mutex);
    if (card().lost) throw GpuFailure("CUDA error: unspecified launch failure");
    return lock;
}

thread_local bool computesHere = false, copies = false;

/// Takes what a thread allocates while it computes on the stand-in from the card's memory.
class CardAllocator final : public c10::Allocator {
public:
    static CardAllocator& instance() {
        static auto* const allocator = new CardAllocator;
        return *allocator;
    }

    c10::DataPtr allocate(std::size_t bytes) override {
        const std::scoped_lock lock(card().mutex);
        if (computesHere) {
            TORCH_CHECK(!card().lost, "CUDA error: unspecified launch failure\nSearch for `cudaErrorLaunchFailure'");
            const bool fits = card().memory.held + bytes <= card().capacity;
            card().refusals += fits ? 0 : 1;
            TORCH_CHECK_WITH(OutOfMemoryError, fits, "CUDA out of memory.");
        }
        void* data = host_->raw_allocate(bytes);
        if (computesHere) card().memory.add(data, bytes);
        return {data, data, &release, c10::DeviceType::CPU};
    }
    [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return &release; }
    void copy_data(void* to, const void* from, std::size_t count) const override { default_copy_data(to, from, count); }

private:
    static void release(void* data) {
        const std::scoped_lock lock(card().mutex);
        card().memory.remove(data);
        instance().host_->raw_deallocate(data);
    }

    c10::Allocator* host_ = c10::GetCPUAllocator();
};

// What an operator does inside itself on the CPU says nothing of CUDA, so only the outermost one counts.
thread_local int operatorDepth = 0;
struct InOperator : at::ObserverContext {
    InOperator() { ++operatorDepth; }
    ~InOperator() override { --operatorDepth; }
};

void noteConvolution(const at::RecordFunction& call) {
    std::vector<std::int64_t> shape = call.inputs()[0].toTensor().sizes().vec();
    for (const std::int64_t length : call.inputs()[1].toTensor().sizes()) shape.push_back(length);
    card().counts.convolutions.insert(shape);
}

std::unique_ptr<at::ObserverContext> countOperator(const at::RecordFunction& call) {
    if (!computesHere || operatorDepth > 0) return nullptr;
    if (call.name() == std::string_view("winograd_convolution")) {
        const std::scoped_lock lock(card().mutex);
        ++card().counts.launches;
        noteConvolution(call);
        return std::make_unique<InOperator>();
    }
    if (!call.operator_name()) return nullptr;
    const std::optional<c10::OperatorHandle> known = c10::Dispatcher::singleton().findSchema(*call.operator_name());
    if (!known || known->schema().returns().empty()) return nullptr;
    const std::string_view name = call.name();
    const c10::AliasInfo* alias = known->schema().returns()[0].alias_info();
    if ((alias != nullptr && !alias->isWrite()) || name.starts_with("aten::empty")) return nullptr;

    const std::scoped_lock lock(card().mutex);
    StandInGpu::Counts& counts = card().counts;
    counts.launches += name.ends_with("addmm") || name.ends_with("baddbmm") ? 2 : 1;  // They copy their first term.
    if (known->hasTag(at::Tag::data_dependent_output) || known->hasTag(at::Tag::dynamic_output_shape)) ++counts.waits;
    if (name == "aten::mkldnn_convolution") noteConvolution(call);
    return std::make_unique<InOperator>();
}

class Instant final : public Gpu::Event {
public:
    void wait() const override {
        const auto lock = lockWorkingCard();
        card().counts.waits += computesHere ? 1 : 0;  // A loader thread may wait all it likes.
    }
    [[nodiscard]] double secondsSince(const Event& earlier) const override {
        wait();
        return std::chrono::duration<double>(time_ - dynamic_cast<const Instant&>(earlier).time_).count();
    }

private:
    std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

}  // namespace

StandInGpu::StandInGpu(std::uint64_t memoryBytes, Precision precision)
    : precision_(precision),
      observer_(at::addGlobalCallback(at::RecordFunctionCallback(&countOperator).needsInputs(true))) {
    cacheCpuAllocations();
    c10::SetCPUAllocator(&CardAllocator::instance(), 2);
    const std::scoped_lock lock(card().mutex);
    card().capacity = card().memory.held + memoryBytes;
    card().counts = {};
    replaceGpu(0, this);
}

StandInGpu::~StandInGpu() {
    useOnThisThread({});
    at::removeCallback(observer_);
    replaceGpu(0, nullptr);
    const std::scoped_lock lock(card().mutex);
    card().lost = false;
    card().coming.reset();
}

StandInGpu::Counts StandInGpu::takeCounts() {
    const std::scoped_lock lock(card().mutex);
    return std::exchange(card().counts, {});
}

void StandInGpu::leaveFree(std::uint64_t bytes) {
    const std::scoped_lock lock(card().mutex);
    card().capacity = card().memory.held + bytes;
}

void StandInGpu::inject(Fault fault, std::int64_t afterLaunches) {
    const std::scoped_lock lock(card().mutex);
    card().coming = {fault, afterLaunches};
}

void StandInGpu::makeCurrent() { computesHere = true; }

void StandInGpu::leave() { computesHere = false; }

bool StandInGpu::isLost() {
    const std::scoped_lock lock(card().mutex);
    return card().lost;
}

std::uint64_t StandInGpu::freeBytes() {
    const auto lock = lockWorkingCard();
    return card().capacity - card().memory.held;
}

std::uint64_t StandInGpu::peakBytesOf(const std::function<void()>& work) {
    auto lock = lockWorkingCard();
    const std::uint64_t before = card().memory.peak = card().memory.held;
    lock.unlock();
    work();
    lock.lock();
    return card().memory.peak - before;
}

std::int64_t StandInGpu::refusals() {
    const std::scoped_lock lock(card().mutex);
    return card().refusals;
}

std::shared_ptr<void> StandInGpu::allocatePinned(std::size_t count) {
    const auto lock = lockWorkingCard();
    void* block = std::malloc(count);
    card().pinned.add(block, count);
    return {block, [](void* held) {
                const std::scoped_lock freeing(card().mutex);
                card().pinned.remove(held);
                std::free(held);
            }};
}

void* StandInGpu::streamForLaunch() {
    const auto lock = lockWorkingCard();
    ++card().counts.launches;
    card().counts.copyStreamLaunches += copies ? 1 : 0;
    if (!card().coming || card().coming->second-- > 0) return nullptr;
    const Fault fault = std::exchange(card().coming, {})->first;
    card().lost = fault == Fault::LostContext;
    card().refusals += fault == Fault::NoRoomForEngine ? 1 : 0;
    TORCH_CHECK(card().lost, "GET was unable to find an engine to execute this computation");
    return nullptr;  // As on a card, it is a later call that finds the context gone.
}

std::shared_ptr<Gpu::Event> StandInGpu::record() {
    const auto lock = lockWorkingCard();
    return std::make_shared<Instant>();
}

void StandInGpu::queueUpload(void* to, const void* pinned, std::size_t count) {
    const auto lock = lockWorkingCard();
    if (!card().memory.hold(to, count) || !card().pinned.hold(pinned, count))
        throw std::logic_error("An upload must go from pinned memory to the GPU's.");
    std::memcpy(to, pinned, count);
    card().counts.uploadedBytes += static_cast<std::int64_t>(count);
    card().counts.copyStreamBytes += copies ? static_cast<std::int64_t>(count) : 0;
}

void StandInGpu::download(void* to, const void* from, std::size_t count) {
    const auto lock = lockWorkingCard();
    if (!card().memory.hold(from, count) || card().memory.hold(to, count))
        throw std::logic_error("A download must go from the GPU's memory to the host's.");
    std::memcpy(to, from, count);
    card().counts.downloadedBytes += static_cast<std::int64_t>(count);
    ++card().counts.waits;
}

void StandInGpu::onCopyStream(const Event& /*after*/, const std::function<void()>& work) {
    const std::shared_ptr<void> restoring(nullptr, [](void* /*nothing*/) { copies = false; });
    copies = true;
    work();
}

}  // namespace limn::learn
