#ifdef LIMN_CUDA
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <cuda_runtime_api.h>

#include <ATen/Context.h>

#include <format>
#include <mutex>

#include "engine/core/OutOfMemory.h"
#include "engine/learn/runtime/device/Gpu.h"
#include "engine/learn/runtime/device/GpuFit.h"

// Streams, events and pinned memory are CUDA's own, not LibTorch's. Once a context is lost, LibTorch's allocators
// throw while they free a block that a second stream has used, and that would end the process.
namespace limn::learn {
namespace {

void require(cudaError_t status) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Or the next launch would report it.
    if (status == cudaErrorMemoryAllocation) throw OutOfMemory("The GPU has no free memory.");
    throw GpuFailure(std::string("CUDA error: ") + cudaGetErrorString(status));
}

thread_local cudaStream_t streamInUse = nullptr;  // Null is the default stream, on which LibTorch computes.

class CudaEvent final : public Gpu::Event {
public:
    explicit CudaEvent(int index) : index_(index) {
        // A thread that waits for any other kind keeps a core busy.
        require(cudaEventCreateWithFlags(&event_, cudaEventBlockingSync));
    }
    ~CudaEvent() override { cudaEventDestroy(event_); }
    CudaEvent(const CudaEvent&) = delete;
    CudaEvent& operator=(const CudaEvent&) = delete;

    void wait() const override {
        require(cudaSetDevice(index_));  // A loader thread starts out on GPU 0, and must not make a context there.
        require(cudaEventSynchronize(event_));
    }
    [[nodiscard]] double secondsSince(const Event& earlier) const override {
        wait();
        float milliseconds = 0;
        require(cudaEventElapsedTime(&milliseconds, handleOf(earlier), event_));
        return milliseconds / 1000.0;
    }
    static cudaEvent_t handleOf(const Event& event) { return static_cast<const CudaEvent&>(event).event_; }

private:
    int index_;
    cudaEvent_t event_ = nullptr;
};

class CudaGpu final : public Gpu {
public:
    CudaGpu(int index, GpuCard card) : index_(static_cast<c10::DeviceIndex>(index)), card_(std::move(card)) {}

    [[nodiscard]] std::string name() const override { return card_.name; }
    [[nodiscard]] bool isReal() const override { return true; }

    // Before Volta there are no tensor cores, and most cards are no quicker in float16.
    [[nodiscard]] Precision precision() const override {
        return card_.major >= 8 ? Precision::BFloat16 : (card_.major == 7 ? Precision::Float16 : Precision::Float32);
    }

    void makeCurrent() override { c10::cuda::set_device(index_); }

    // An error that ruins the context is reported by every later call. Any other is gone once it has been read.
    [[nodiscard]] bool isLost() override {
        cudaGetLastError();
        const cudaError_t chosen = cudaSetDevice(index_);
        const cudaError_t status = chosen == cudaSuccess ? cudaDeviceSynchronize() : chosen;
        cudaGetLastError();
        return status != cudaSuccess && status != cudaErrorMemoryAllocation;
    }

    [[nodiscard]] std::uint64_t freeBytes() override {
        makeCurrent();
        c10::cuda::CUDACachingAllocator::emptyCache();
        std::size_t free = 0, total = 0;
        require(cudaMemGetInfo(&free, &total));
        return free;
    }

    [[nodiscard]] std::uint64_t peakBytesOf(const std::function<void()>& work) override {
        // The first of each statistic is over all of the allocator's pools.
        const auto reserved = [&] { return c10::cuda::CUDACachingAllocator::getDeviceStats(index_).reserved_bytes[0]; };
        c10::cuda::CUDACachingAllocator::emptyCache();
        c10::cuda::CUDACachingAllocator::resetPeakStats(index_);
        const std::int64_t before = reserved().current;
        work();
        return static_cast<std::uint64_t>(std::max<std::int64_t>(reserved().peak - before, 0));
    }

    [[nodiscard]] std::int64_t refusals() override {
        return c10::cuda::CUDACachingAllocator::getDeviceStats(index_).num_ooms;
    }

    [[nodiscard]] std::shared_ptr<void> allocatePinned(std::size_t count) override {
        makeCurrent();
        void* block = nullptr;
        if (cudaHostAlloc(&block, count, cudaHostAllocPortable | cudaHostAllocMapped) != cudaSuccess) {
            cudaGetLastError();
            return nullptr;
        }
        // Queued work may still read it, and a thread that is on another GPU would start a context there.
        return {block, [index = index_](void* held) {
                    cudaSetDevice(index);
                    cudaDeviceSynchronize();
                    cudaFreeHost(held);
                }};
    }

    [[nodiscard]] void* streamForLaunch() override {
        require(cudaSetDevice(index_));
        return streamInUse;
    }

    [[nodiscard]] std::shared_ptr<Event> record() override {
        require(cudaSetDevice(index_));
        auto event = std::make_shared<CudaEvent>(index_);
        require(cudaEventRecord(CudaEvent::handleOf(*event), streamInUse));
        return event;
    }

    void queueUpload(void* to, const void* pinned, std::size_t count) override {
        require(cudaSetDevice(index_));
        require(cudaMemcpyAsync(to, pinned, count, cudaMemcpyHostToDevice, streamInUse));
    }

    void download(void* to, const void* from, std::size_t count) override {
        require(cudaSetDevice(index_));
        require(cudaMemcpy(to, from, count, cudaMemcpyDeviceToHost));
    }

    void onCopyStream(const Event& after, const std::function<void()>& copies) override {
        require(cudaSetDevice(index_));
        {
            const std::scoped_lock lock(mutex_);
            // A blocking stream would take turns with the default one.
            if (copyStream_ == nullptr) require(cudaStreamCreateWithFlags(&copyStream_, cudaStreamNonBlocking));
        }
        require(cudaStreamWaitEvent(copyStream_, CudaEvent::handleOf(after)));
        const std::shared_ptr<void> restoring(nullptr, [](void* /*nothing*/) { streamInUse = nullptr; });
        streamInUse = copyStream_;
        copies();
        require(cudaStreamWaitEvent(nullptr, CudaEvent::handleOf(*record())));
    }

private:
    c10::DeviceIndex index_;
    GpuCard card_;
    std::mutex mutex_;
    cudaStream_t copyStream_ = nullptr;
};

}  // namespace

Gpu* openCudaGpu(int index) {
    constexpr CudaFlavour flavour{CUDART_VERSION, LIMN_CUDA_ARCHITECTURES};
    if (!gpuIsPresent()) throw Error("no NVIDIA GPU with a working driver was found");
    int driverVersion = 0, count = 0;
    cudaDriverGetVersion(&driverVersion);
    if (const std::string why = whyDriverIsUnfit(driverVersion, flavour); !why.empty()) throw Error(why);
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess)
        throw Error(std::format("the NVIDIA driver does not start ({})", cudaGetErrorString(status)));
    if (index >= count)
        throw Error(count == 1 ? "there is one GPU, cuda:0" : std::format("there are {} GPUs, numbered from 0", count));

    cudaDeviceProp found{};
    require(cudaGetDeviceProperties(&found, index));
    const GpuCard card{found.name, found.major, found.minor};
    if (const std::string why = whyCardIsUnfit(card, driverVersion, flavour); !why.empty()) throw Error(why);
    at::globalContext().lazyInitDevice(at::kCUDA);  // Its allocator must exist before it is asked for statistics.
    // The same clicks must give the same mask, and float32 must not mean TF32's ten bits.
    at::globalContext().setDeterministicCuDNN(true);
    at::globalContext().setAllowTF32CuDNN(false);
    return new CudaGpu(index, card);
}

}  // namespace limn::learn
#endif
