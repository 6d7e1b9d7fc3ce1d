#include "engine/learn/runtime/inference/SlidingWindow.h"

#include <format>
#include <optional>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/device/Memory.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/kernels/Launch.h"

namespace limn::learn {
namespace {

// A slab should stay in a CPU's cache. On a GPU each one may cost a wait, so they are few.
constexpr std::int64_t slabValuesOnCpu = 1 << 20, slabValuesOnCuda = 1 << 25;

// The axis along which a window takes up the least of the volume. Rows stay whole, so it is never x.
int slabAxis(Size3 volume, Size3 window) {
    const auto share = [&](int axis) { return std::min(1.0, static_cast<double>(window[axis]) / volume[axis]); };
    return share(1) < share(2) ? 1 : 2;
}

// The weighted sums of the planes that windows may still reach.
class Blender {
public:
    Blender(const Device& device, Size3 volume, const Tiling& tiling, int axis, int classes, const SlabSink& sink)
        : device_(device),
          volume_(volume),
          window_(tiling.window),
          leastWeight_(tiling.leastWeight),
          sink_(sink),
          profiles_(device, tiling.profiles()) {
        const Size3 size{volume.x, volume[3 - axis], std::min(window_[axis], volume[axis])};
        sums_ = {device, static_cast<std::size_t>((classes + 1) * size.voxels())};
        ring_ = {sums_.data(), size, axis, classes};
        const std::int64_t planeValues = classes * size.offset(0, 0, 1);
        const std::int64_t slabValues = device.isCuda() ? slabValuesOnCuda : slabValuesOnCpu;
        slabDepth_ = static_cast<int>(std::clamp<std::int64_t>(slabValues / planeValues, 1, size.z));
        finished_ = {device, static_cast<std::size_t>(slabDepth_ * planeValues)};
    }

    void add(const float* logits, Size3 corner) {
        finishBefore(corner[ring_.axis]);
        launch(device_, BlendWindow{logits, profiles_.data(), corner, window_, volume_, ring_, leastWeight_});
    }

    void finishBefore(int plane) {
        while (next_ < plane) {
            const Size3 size{ring_.size.x, ring_.size.y, std::min(slabDepth_, plane - next_)};
            launch(device_, FinishBlend{ring_, next_, size, finished_.data()});
            sink_({finished_.data(), size, ring_.classes, ring_.axis, next_});
            next_ += size.z;
        }
    }

private:
    const Device& device_;
    Size3 volume_, window_;
    float leastWeight_;
    const SlabSink& sink_;
    DeviceArray<float> profiles_, sums_, finished_;
    PlaneRing ring_{};
    int slabDepth_ = 1, next_ = 0;
};

struct BatchMemory {
    int windows = 0;
    DeviceArray<float> image{}, logits{};
    DeviceArray<std::uint8_t> mask{};
};

void slide(const Device& device, const VolumeView& volume, const Tiling& tiling, const WindowNetwork& network,
           BatchTuner& tuner, const SlabSink& sink, const Progress& progress) {
    const Size3 size = tiling.window;
    const auto voxels = static_cast<std::size_t>(size.voxels());
    const int axis = slabAxis(volume.size, size);
    Blender blender(device, volume.size, tiling, axis, network.classes, sink);
    BatchMemory memory;
    std::vector<Size3> corners;

    // Returns the seconds that it took, if the batch is on trial.
    const auto answer = [&](int batch) {
        if (memory.windows != batch) {
            memory = {};
            memory = {batch,
                      {device, voxels * batch * volume.channels},
                      {device, voxels * batch * network.classes},
                      {device, voxels * batch}};
        }
        const auto began = tuner.isTrying(batch) ? std::optional(Moment(device)) : std::nullopt;
        for (int index = 0; index < batch; ++index)
            launch(device,
                   CutWindow{volume, corners[index], size, memory.image.data() + voxels * index * volume.channels,
                             memory.mask.data() + voxels * index, network.padding});
        network.run({corners, size, memory.image.data(), memory.mask.data(), memory.logits.data()});
        return began ? Moment(device).secondsSince(*began) : 0;
    };

    for (std::int64_t done = 0; done < tiling.count();) {
        const int batch = tuner.next(tiling.count() - done);
        corners.resize(batch);
        for (int index = 0; index < batch; ++index) corners[index] = tiling.corner(done + index, axis);
        if (batch == 1) {
            tuner.record(batch, answer(batch));
        } else if (!fitsInMemory([&] { tuner.record(batch, answer(batch)); })) {
            tuner.shrinkBelow(batch);
            continue;
        }
        for (int index = 0; index < batch; ++index)
            blender.add(memory.logits.data() + voxels * index * network.classes, corners[index]);
        done += batch;
        if (progress) progress(static_cast<double>(done) / static_cast<double>(tiling.count()));
    }
    blender.finishBefore(volume.size[axis]);
}

}  // namespace

void slideWindows(const Device& device, const VolumeView& volume, const Tiling& tiling, const WindowNetwork& network,
                  BatchTuner& tuner, const SlabSink& sink, const Progress& progress) {
    if (!fitsInMemory([&] { slide(device, volume, tiling, network, tuner, sink, progress); }))
        throw OutOfMemory(
            std::format("There is not enough memory for even one window of {} x {} x {} voxels. Close other programs "
                        "to free some (--roi sets a smaller window).",
                        tiling.window.x, tiling.window.y, tiling.window.z));
}

}  // namespace limn::learn
