#include "engine/learn/runtime/data/CachedCase.h"

#include <numeric>

#include "engine/core/geometry/Box.h"
#include "engine/learn/runtime/kernels/Artefacts.h"

namespace limn::learn {
namespace {

// Reservoir sampling: after `seen` offers, each has had the same chance to be kept.
void offer(std::vector<Vec3>& kept, std::int64_t seen, Vec3 point) {
    constexpr std::uint64_t room = 256;
    const std::uint64_t slot = (std::uint64_t{randomBits(1, static_cast<std::uint32_t>(seen))} * seen) >> 32;
    if (kept.size() < room)
        kept.push_back(point);
    else if (slot < room)
        kept[slot] = point;
}

void addQuartiles(Landmarks& part, const VolumeView& volume) {
    for (int channel = 0; channel < volume.channels; ++channel) {
        std::vector<int> values;
        values.reserve(part.inside.size());
        for (const Vec3 point : part.inside)
            values.push_back(volume.image[channel * volume.size.voxels() + volume.size.nearest(point)]);
        std::ranges::sort(values);
        part.quartiles.emplace_back(values[values.size() / 4], values[values.size() * 3 / 4]);
    }
}

std::vector<Landmarks> findLandmarks(const VolumeView& volume) {
    const Size3 size = volume.size;
    std::vector<Landmarks> all(256);
    std::vector<std::int64_t> outlineVoxels(all.size());
    std::vector<Box> boxes(all.size());
    const std::int64_t plane = size.offset(0, 0, 1);
    for (int row = 0; row < size.rows(); ++row) {
        const int y = row % size.y, z = row / size.y;
        const std::uint8_t* line = volume.parts + size.rowStart(row);
        const std::int64_t up = y > 0 ? -size.x : 0, down = y + 1 < size.y ? size.x : 0;
        const std::int64_t below = z > 0 ? -plane : 0, above = z + 1 < size.z ? plane : 0;
        for (int x = 0; x < size.x; ++x) {
            const std::uint8_t part = line[x];
            if (part == 0 || part == outsideScan) continue;
            const bool endsRun = line[std::max(x - 1, 0)] != part || line[std::min(x + 1, size.x - 1)] != part;
            offer(all[part].inside, ++all[part].voxels, vec(x, y, z));
            if (endsRun || line[x + up] != part || line[x + down] != part || line[x + below] != part ||
                line[x + above] != part)
                offer(all[part].outline, ++outlineVoxels[part], vec(x, y, z));
            if (endsRun || x == 0 || x + 1 == size.x) boxes[part] = boxes[part].united(Box::around({x, y, z}));
        }
    }
    for (std::size_t part = 0; part < all.size(); ++part) {
        all[part].part = static_cast<std::uint8_t>(part);
        all[part].extent =
            static_cast<float>(std::max({boxes[part].extent(0), boxes[part].extent(1), boxes[part].extent(2)}));
    }
    std::erase_if(all, [](const Landmarks& found) { return found.voxels == 0; });
    for (Landmarks& part : all) addQuartiles(part, volume);
    return all;
}

Vec3 findBodyCentre(const std::int16_t* values, Size3 size) {
    constexpr int side = 24;
    const Size3 probes{std::min(size.x, side), std::min(size.y, side), std::min(size.z, side)};
    std::vector<Vec3> places;
    double sum = 0;
    for (int row = 0; row < probes.rows(); ++row)
        for (int x = 0; x < probes.x; ++x) {
            Vec3 place = vec(x, row % probes.y, row / probes.y);
            for (int axis = 0; axis < 3; ++axis)
                place[axis] =
                    (place[axis] + 0.5F) * static_cast<float>(size[axis]) / static_cast<float>(probes[axis]) - 0.5F;
            places.push_back(place);
            sum += values[size.nearest(place)];
        }
    const double mean = sum / static_cast<double>(places.size());
    std::erase_if(places, [&](Vec3 place) { return values[size.nearest(place)] <= mean; });
    if (places.empty()) return size.centre();
    return std::accumulate(places.begin(), places.end(), Vec3{}) * (1 / static_cast<float>(places.size()));
}

std::vector<Signal> findMagnitudes(const VolumeView& volume, const std::vector<float>& zeroLevels) {
    const Vec3 middle = volume.size.centre();
    std::vector<Signal> signals;
    for (const float zero : zeroLevels) {
        const std::int16_t* values = volume.image + std::ssize(signals) * volume.size.voxels();
        Signal signal{zero};
        for (int probe = 0; probe < Signal::probeCount; ++probe) {
            const std::int16_t value = values[volume.size.nearest(middle + middle * Signal::placeOf(probe))];
            signal.probes[probe] = untame(static_cast<float>(value) / intensitySteps) - zero;
        }
        // Interpolation may undershoot a little. Hounsfield units and z-scores go much further.
        if (std::ranges::min(signal.probes) < -0.25F) return {};
        signals.push_back(signal);
    }
    return signals;
}

}  // namespace

CachedCase::CachedCase(const Device& device, Size3 size, const std::vector<std::int16_t>& image,
                       const std::vector<std::uint8_t>& parts)
    : landmarks_(findLandmarks({image.data(), parts.data(), size, static_cast<int>(image.size() / parts.size())})),
      bodyCentre_(findBodyCentre(image.data(), size)) {
    const std::size_t imageBytes = image.size() * sizeof(std::int16_t);
    const std::shared_ptr<void> block = allocateBytes(device, imageBytes + parts.size());
    uploadBytes(device, block.get(), image.data(), imageBytes);
    uploadBytes(device, static_cast<std::byte*>(block.get()) + imageBytes, parts.data(), parts.size());
    block_ = block;
    view_ = VolumeView::over(block.get(), size, static_cast<int>(image.size() / parts.size()));
}

CachedCase::CachedCase(const VolumeView& onHost, const std::vector<float>& zeroLevels, Tier tier,
                       std::shared_ptr<const void> block)
    : tier_(tier),
      block_(std::move(block)),
      view_(VolumeView::over(block_.get(), onHost.size, onHost.channels)),
      landmarks_(findLandmarks(onHost)),
      bodyCentre_(findBodyCentre(onHost.image, onHost.size)),
      magnitudes_(findMagnitudes(onHost, zeroLevels)) {}

}  // namespace limn::learn
