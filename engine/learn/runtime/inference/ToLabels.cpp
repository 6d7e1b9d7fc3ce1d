#include "engine/learn/runtime/inference/ToLabels.h"

#include <numeric>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Runs.h"

namespace limn::learn {

void downloadRuns(const Device& device, const std::uint8_t* classes, Size3 size, const RunSink& sink) {
    const Flat flat{size.voxels()};
    DeviceArray<int> starts(device, flat.rows() + 1);
    launch(device, CountRuns{classes, flat, starts.data() + 1});
    std::vector<int> firstRuns = starts.download();
    std::partial_sum(firstRuns.begin(), firstRuns.end(), firstRuns.begin());
    if (firstRuns.back() == 0) return;
    if (device.isCuda() && std::int64_t{sizeof(int)} * firstRuns.back() > flat.count) {
        std::vector<std::uint8_t> speckled(flat.count);
        downloadBytes(device, speckled.data(), classes, speckled.size());
        return downloadRuns({.threads = device.threads}, speckled.data(), size, sink);
    }
    starts.upload(firstRuns);
    const DeviceArray<int> written(device, firstRuns.back());
    launch(device, WriteRuns{classes, flat, starts.data(), written.data()});

    const std::vector<int> runs = written.download();
    for (int row = 0; row < flat.rows(); ++row)
        for (int index = firstRuns[row]; index < firstRuns[row + 1]; ++index) {
            const auto target = static_cast<std::uint8_t>(runs[index] % 256);
            const std::int64_t first = std::int64_t{row} * Flat::width;
            const std::int64_t end =
                first + (index + 1 < firstRuns[row + 1] ? runs[index + 1] / 256 : flat.lengthOf(row));
            for (std::int64_t at = first + runs[index] / 256; at < end && target != 0;) {
                const auto x = static_cast<int>(at % size.x), line = static_cast<int>(at / size.x);
                const auto length = static_cast<int>(std::min<std::int64_t>(size.x - x, end - at));
                sink({x, line % size.y, line / size.y}, length, target);
                at += length;
            }
        }
}

LabelPainter::LabelPainter(Interpolation neighbours, const Grid& scan, const LabelScheme& labels, Device device,
                           bool exact)
    : orientation_(scan), device_(std::move(device)), exact_(exact), neighbours_(std::move(neighbours)), result_(scan) {
    for (const Label& label : labels) valueOf_.push_back(label.value);
    for (int axis = 0; axis < 3; ++axis) neighboursThere_[axis] = {device_, neighbours_[axis]};
    cells_ = {device_, stretchesOf(neighbours_[0])};
}

void LabelPainter::add(const Slab& slab) {
    const Size3 plane{slab.size.x, slab.size.y, 1};
    planeBefore_.growTo(device_, slab.classes * plane.voxels());
    best_.growTo(device_, plane.voxels() + slab.size.voxels());
    launch(device_, PickBestClass{{planeBefore_.data(), plane, slab.classes}, plane, best_.data()});
    launch(device_, PickBestClass{{slab.logits, slab.size, slab.classes}, slab.size, best_.data() + plane.voxels()});

    const std::vector<Neighbours>& along = neighbours_[slab.axis];
    int end = painted_;
    while (end < std::ssize(along) && along[end].high < slab.first + slab.size.z) ++end;
    if (end > painted_) paint(slab, end - painted_);
    painted_ = end;
    launch(device_, KeepLastPlane{slab, planeBefore_.data()});
}

void LabelPainter::paint(const Slab& slab, int planes) {
    const int across = 3 - slab.axis;
    const Size3 size{static_cast<int>(neighbours_[0].size()), static_cast<int>(neighbours_[across].size()), planes};
    classes_.growTo(device_, size.voxels());
    launch(device_, InterpolateClasses{slab, planeBefore_.data(), best_.data(), neighboursThere_[0].data(),
                                       neighboursThere_[across].data(), neighboursThere_[slab.axis].data() + painted_,
                                       cells_.data(), static_cast<int>(cells_.size()), size, classes_.data(), exact_});
    const std::ptrdiff_t step = orientation_.fileStride(0);
    downloadRuns(device_, classes_.data(), size, [&](Size3 start, int length, std::uint8_t target) {
        VoxelIndex voxel{start.x, 0, 0};
        voxel[across] = start.y;
        voxel[slab.axis] = painted_ + start.z;
        LabelValue* out = result_.voxels.data() + orientation_.fileOffset(voxel);
        for (int x = 0; x < length; ++x) out[x * step] = valueOf_[target];
    });
}

}  // namespace limn::learn
