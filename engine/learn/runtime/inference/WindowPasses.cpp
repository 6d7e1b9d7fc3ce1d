#include "engine/learn/runtime/inference/WindowPasses.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/empty_like.h>

#include "engine/learn/runtime/device/Torch.h"

namespace limn::learn {

void averagePasses(const Device& device, const std::vector<WindowPass>& networks, const Mirroring& mirroring,
                   const WindowArrays& batch) {
    const std::size_t images = std::size_t{1} << mirroring.axes.size();
    if (images * networks.size() == 1) return networks.front()(batch.values, batch.logits);

    useOnThisThread(device);
    const auto [x, y, z] = batch.size;
    const at::Tensor values = viewOf(device, batch.values, {batch.windows, batch.inputs, z, y, x});
    const at::Tensor sum = viewOf(device, batch.logits, {batch.windows, batch.outputs, z, y, x}).zero_();
    const at::Tensor logits = at::empty_like(sum);
    const double share = 1 / static_cast<double>(images * networks.size());
    for (std::size_t image = 0; image < images; ++image) {
        std::vector<std::int64_t> flipped;
        for (std::size_t index = 0; index < mirroring.axes.size(); ++index)
            if ((image >> index & 1) != 0) flipped.push_back(4 - mirroring.axes[index]);
        const bool swaps = !mirroring.twins.empty() && flipped.size() % 2 == 1;
        const at::Tensor mirrored = values.flip(flipped).contiguous();
        for (const WindowPass& network : networks) {
            network(mirrored.data_ptr<float>(), logits.data_ptr<float>());
            const at::Tensor back = logits.flip(flipped);
            if (!swaps) sum.add_(back, share);
            for (int target = 0; swaps && target < batch.outputs; ++target)
                sum.select(1, target).add_(back.select(1, mirroring.twins[target]), share);
        }
    }
}

void applyHead(const Device& device, const float* weights, const float* bias, const WindowArrays& batch) {
    useOnThisThread(device);
    at::Tensor logits = viewOf(device, batch.logits, {batch.outputs, batch.size.voxels()});
    at::addmm_out(logits, viewOf(device, bias, {batch.outputs, 1}),
                  viewOf(device, weights, {batch.outputs, batch.inputs}),
                  viewOf(device, batch.values, {batch.inputs, batch.size.voxels()}));
}

void cutWindow(const Device& device, const float* volume, int channels, Size3 size, Size3 corner, Size3 window,
               float* to) {
    at::Tensor from = viewOf(device, volume, {channels, size.z, size.y, size.x});
    at::Tensor part = viewOf(device, to, {channels, window.z, window.y, window.x}).zero_();
    for (int axis = 0; axis < 3; ++axis) {
        const int first = std::max(corner[axis], 0), count = std::min(corner[axis] + window[axis], size[axis]) - first;
        from = from.narrow(3 - axis, first, count);
        part = part.narrow(3 - axis, first - corner[axis], count);
    }
    part.copy_(from);
}

}  // namespace limn::learn
