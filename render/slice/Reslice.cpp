#include "render/slice/Reslice.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <future>
#include <limits>

#include "engine/core/platform/CpuBudget.h"
#include "render/slice/RowSampler.h"

namespace limn::render {
namespace {

/// A part of a slice, so small that its voxels stay in the cache from one of a slab's slices to the next.
struct Tile {
    static constexpr int width = 64, height = 16;
    Columns columns;
    int firstRow = 0, endRow = 0;
};

/// On all cores.
template <class Visit>
void forEachTile(const SlicePlane& plane, const Visit& visit) {
    std::atomic<int> next = 0;
    const auto work = [&] {
        for (int row = next.fetch_add(Tile::height); row < plane.rows(); row = next.fetch_add(Tile::height))
            for (int column = 0; column < plane.columns(); column += Tile::width)
                visit(Tile{{column, std::min(column + Tile::width, plane.columns())},
                           row,
                           std::min(row + Tile::height, plane.rows())});
    };
    constexpr int fewestRowsForThread = 64;
    std::vector<std::future<void>> others(std::min(usableCores() - 1, plane.rows() / fewestRowsForThread));
    for (std::future<void>& other : others) other = std::async(std::launch::async, work);
    work();
}

/// Of a slab's slices, a pixel combines those that lie in the scan there.
template <class Combine>
void resliceSlab(const Image& image, int channel, const SlicePlane& plane, int slice, float neutral,
                 const Combine& combine, std::vector<float>& into) {
    std::vector<SliceSteps> slices;
    for (int reach = plane.slabSlices() / 2, other = slice - reach; other <= slice + reach; ++other)
        slices.emplace_back(plane, other);
    const RowSampler sampler(image.channel(channel).data(), image.grid);
    const bool averages = plane.slab() == Reformat::Slab::Mean;
    forEachTile(plane, [&](const Tile& tile) {
        struct Pixel {
            float value;
            int count;
        };
        std::array<std::array<Pixel, Tile::width>, Tile::height> pixels{};
        for (auto& row : pixels) row.fill({neutral, 0});
        for (const SliceSteps& steps : slices)
            for (int row = tile.firstRow; row < tile.endRow; ++row) {
                const auto add = [&combine, held = pixels[row - tile.firstRow].data(), first = tile.columns.first](
                                     int column, float value) {
                    Pixel& pixel = held[column - first];
                    pixel = {combine(pixel.value, value), pixel.count + 1};
                };
                if (plane.isOblique())
                    sampler.linear(steps, row, tile.columns, add);
                else
                    sampler.copied(steps, row, tile.columns, add);
            }
        for (int row = tile.firstRow; row < tile.endRow; ++row)
            for (int column = tile.columns.first; column < tile.columns.end; ++column) {
                const auto [value, count] = pixels[row - tile.firstRow][column - tile.columns.first];
                into[static_cast<std::size_t>(row) * plane.columns() + column] =
                    count == 0 ? image.min : value / static_cast<float>(averages ? count : 1);
            }
    });
}

std::size_t pixelsIn(const SlicePlane& plane) { return static_cast<std::size_t>(plane.columns()) * plane.rows(); }

}  // namespace

void reslice(const Image& image, int channel, const SlicePlane& plane, int slice, std::vector<float>& into) {
    into.resize(pixelsIn(plane));
    if (!plane.isOblique() && plane.slabSlices() == 1)
        return plane.extract(image.channel(channel).data(), slice, into.data());
    constexpr float most = std::numeric_limits<float>::max();
    const auto with = [&](float neutral, const auto& combine) {
        resliceSlab(image, channel, plane, slice, neutral, combine, into);
    };
    if (plane.slab() == Reformat::Slab::Maximum) return with(-most, [](float a, float b) { return std::max(a, b); });
    if (plane.slab() == Reformat::Slab::Minimum) return with(most, [](float a, float b) { return std::min(a, b); });
    with(0, std::plus());
}

void reslice(const LabelMap& mask, const SlicePlane& plane, int slice, std::vector<LabelValue>& into) {
    into.resize(pixelsIn(plane));
    if (!plane.isOblique()) return plane.extract(mask.voxels.data(), slice, into.data());
    std::ranges::fill(into, 0);
    const RowSampler sampler(mask.voxels.data(), mask.grid);
    const SliceSteps steps(plane, slice);
    forEachTile(plane, [&](const Tile& tile) {
        for (int row = tile.firstRow; row < tile.endRow; ++row)
            sampler.nearest(steps, row, tile.columns,
                            [pixels = &into[static_cast<std::size_t>(row) * plane.columns()]](
                                int column, LabelValue label) { pixels[column] = label; });
    });
}

VoxelIndex voxelSeenAt(const Image& image, int channel, const SlicePlane& plane, SlicePoint point, int slice) {
    const auto rank = [&](VoxelIndex voxel) {
        const float value = image.channel(channel)[image.grid.offsetOf(voxel)];
        return plane.slab() == Reformat::Slab::Minimum ? -value : value;
    };
    VoxelIndex seen = plane.nearestVoxel(point, slice);
    const int reach = plane.slab() == Reformat::Slab::Mean ? 0 : plane.slabSlices() / 2;
    for (int other = slice - reach; other <= slice + reach; ++other)
        if (plane.contains(point, other) && rank(plane.nearestVoxel(point, other)) > rank(seen))
            seen = plane.nearestVoxel(point, other);
    return seen;
}

}  // namespace limn::render
