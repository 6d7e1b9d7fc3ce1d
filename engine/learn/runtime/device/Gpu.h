#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace limn::learn {

/// A GPU has refused work for another reason than its memory. It is no Error, because the input is not at fault.
class GpuFailure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

enum class Precision : std::uint8_t { Float32, Float16, BFloat16 };

/// All that Limn asks of a card, besides its kernels and LibTorch's. CUDA is one implementation, and the tests have
/// another in main memory. Work is queued on the compute stream, unless `onCopyStream` says otherwise.
class Gpu {
public:
    /// A point in a stream.
    class Event {
    public:
        virtual ~Event() = default;
        virtual void wait() const = 0;
        /// Waits likewise.
        [[nodiscard]] virtual double secondsSince(const Event& earlier) const = 0;
    };

    virtual ~Gpu() = default;

    [[nodiscard]] virtual std::string name() const = 0;
    /// False for a stand-in, whose tensors and kernels are the CPU's.
    [[nodiscard]] virtual bool isReal() const = 0;
    /// The quickest that its convolutions have.
    [[nodiscard]] virtual Precision precision() const = 0;
    /// For the calling thread.
    virtual void makeCurrent() = 0;
    /// Says that the calling thread now computes elsewhere.
    virtual void leave() {}
    /// Whether its context is gone, and with it all further work in this process.
    [[nodiscard]] virtual bool isLost() = 0;

    [[nodiscard]] virtual std::uint64_t freeBytes() = 0;
    [[nodiscard]] virtual std::uint64_t peakBytesOf(const std::function<void()>& work) = 0;
    /// How often it has had no room for a tensor.
    [[nodiscard]] virtual std::int64_t refusals() = 0;
    /// Null if there is none left.
    [[nodiscard]] virtual std::shared_ptr<void> allocatePinned(std::size_t count) = 0;

    /// Readies it for one of Limn's kernels, and returns the stream to launch that on.
    [[nodiscard]] virtual void* streamForLaunch() = 0;
    [[nodiscard]] virtual std::shared_ptr<Event> record() = 0;
    virtual void queueUpload(void* to, const void* pinned, std::size_t count) = 0;
    /// Waits for the device.
    virtual void download(void* to, const void* from, std::size_t count) = 0;
    /// Puts what `copies` queues on a stream of its own, where it starts once `after` has passed. The compute stream's
    /// later work waits for it, and its earlier work does not hold it up.
    virtual void onCopyStream(const Event& after, const std::function<void()>& copies) = 0;
};

/// The card that `--device cuda:N` means. Throws Error, with the reason, unless it is there and this flavour has
/// kernels for it.
[[nodiscard]] Gpu& gpuAt(int index);

/// Summed over the GPUs that this process uses.
[[nodiscard]] std::int64_t refusalsOfAllGpus();

/// Makes this the GPU of that index, or with null the real one again. Nothing may still be using the one before.
void replaceGpu(int index, Gpu* gpu);

/// Defined only in a CUDA flavour. Throws as `gpuAt` does.
[[nodiscard]] Gpu* openCudaGpu(int index);

}  // namespace limn::learn
