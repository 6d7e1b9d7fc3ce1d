#include "engine/learn/runtime/inference/ToProbabilities.h"

#include <utility>

#include "engine/core/platform/CpuBudget.h"
#include "engine/learn/runtime/device/DeviceArray.h"

namespace limn::learn {

ProbabilityPainter::ProbabilityPainter(Interpolation neighbours, const Grid& scan, const Plan& plan,
                                       const LabelScheme& labels, Device device)
    : neighbours_(std::move(neighbours)), orientation_(scan), device_(std::move(device)) {
    result_.ofRegions = !plan.regions.empty();
    // Limn lets the smallest region win, and nnU-Net the last.
    for (int place = 0; const ClassRegion& region : plan.regions)
        result_.outputs.push_back({region.name, labels[region.paints - 1].value, LabelMap(scan),
                                   plan.pipeline.empty() ? -static_cast<int>(region.classes.size()) : place++});
    for (const Label& label : plan.regions.empty() ? labels : LabelScheme())
        result_.outputs.push_back({label.name, label.value, LabelMap(scan)});
}

void ProbabilityPainter::add(const Slab& slab) {
    const Size3 size{slab.size.x, slab.size.y, slab.size.z + 1};
    const std::int64_t plane = size.offset(0, 0, 1);
    const std::vector<float> before = std::exchange(planes_, std::vector<float>(slab.classes * size.voxels()));
    for (int output = 0; output < slab.classes; ++output) {
        float* to = &planes_[output * size.voxels()];
        if (!before.empty())
            std::copy_n(&before[(output + 1) * (std::ssize(before) / slab.classes) - plane], plane, to);
        downloadBytes(device_, to + plane, slab.row(output, 0), slab.size.voxels() * sizeof(float));
    }

    const int across = 3 - slab.axis;
    const std::vector<Neighbours>&ys = neighbours_[across], &zs = neighbours_[slab.axis];
    for (; painted_ < std::ssize(zs) && zs[painted_].high < slab.first + slab.size.z; ++painted_) {
        const Neighbours z = zs[painted_];
#pragma omp parallel for num_threads(threadsAllowed(device_.threads)) schedule(static)
        for (int row = 0; row < static_cast<int>(ys.size()); ++row) {
            const Neighbours y = ys[row];
            std::vector<float> line(static_cast<std::size_t>(slab.classes) * size.x);
            for (int output = 0; output < slab.classes; ++output) {
                const auto at = [&](int x, int j, int k) {
                    return planes_[output * size.voxels() + size.offset(x, j, k - slab.first + 1)];
                };
                for (int x = 0; x < size.x; ++x)
                    line[output * size.x + x] = mix(mix(at(x, y.low, z.low), at(x, y.high, z.low), y.share),
                                                    mix(at(x, y.low, z.high), at(x, y.high, z.high), y.share), z.share);
            }
            VoxelIndex first;
            first[across] = row;
            first[slab.axis] = painted_;
            paintRow(line, slab.classes, first);
        }
    }
}

void ProbabilityPainter::paintRow(const std::vector<float>& line, int outputs, VoxelIndex first) {
    const std::ptrdiff_t width = std::ssize(line) / outputs;
    const int background = result_.ofRegions ? 0 : 1;
    std::ptrdiff_t at = orientation_.fileOffset(first);
    std::vector<float> odds(outputs);
    for (const Neighbours x : neighbours_[0]) {
        for (int output = 0; output < outputs; ++output)
            odds[output] = mix(line[output * width + x.low], line[output * width + x.high], x.share);
        const float top = result_.ofRegions ? 0 : std::ranges::max(odds);
        float total = 0;
        for (float& value : odds) total += value = fastExp(value - top);
        for (int output = background; output < outputs; ++output)
            if (const float share = odds[output] / (result_.ofRegions ? 1 + odds[output] : total);
                share >= Probabilities::least)
                result_.outputs[output - background].levels.voxels[at] =
                    static_cast<LabelValue>(std::lround(share * Probabilities::certain));
        at += orientation_.fileStride(0);
    }
}

}  // namespace limn::learn
