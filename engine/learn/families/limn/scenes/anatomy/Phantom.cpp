#include "engine/learn/families/limn/scenes/anatomy/Phantom.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/learn/families/limn/scenes/anatomy/Body.h"
#include "engine/learn/families/limn/scenes/anatomy/Depths.h"
#include "engine/learn/families/limn/scenes/anatomy/Relations.h"

namespace limn::learn {
namespace {

constexpr std::size_t mostLabels = 180, mostPhantomVoxels = 16'000'000, pointsPerPart = 64;
constexpr double finestMm = 0.6, marginMm = 18;

// The upright box around the labels and, in a scan, the patient.
Box occupiedBox(const Anatomy& anatomy, const Orientation& orientation) {
    const Grid &grid = anatomy.labels.grid, &upright = orientation.uprightGrid();
    const float air = anatomy.scan && anatomy.scan->looksLikeCt() ? -500 : std::numeric_limits<float>::lowest();
    Box box;
    for (int k = 0; k < grid.size[2]; ++k)
        for (int j = 0; j < grid.size[1]; ++j) {
            const std::size_t row = grid.offsetOf({0, j, k});
            const auto empty = [&](int i) {
                return anatomy.labels.voxels[row + i] == 0 && !(anatomy.scan && anatomy.scan->voxels[row + i] > air);
            };
            int first = 0, end = grid.size[0];
            while (first < end && empty(first)) ++first;
            while (first < end && empty(end - 1)) --end;
            box = box.united({{first, j, k}, {end, j + 1, k + 1}});
        }
    std::array<int, 3> margin{};
    for (int axis = 0; axis < 3; ++axis) margin[axis] = static_cast<int>(marginMm / upright.spacingMm[axis]) + 1;
    return orientation.toUpright(box).grown(margin).intersected(upright.bounds());
}

// Numbers the labels from 1. If there are too many, the smallest of each kind share a part that is not labelled.
std::vector<std::uint8_t> numberParts(const Anatomy& anatomy, std::vector<Phantom::Part>& parts) {
    std::vector<std::size_t> counts(std::numeric_limits<LabelValue>::max() + 1);
    for (const LabelValue value : anatomy.labels.voxels)
        if (value != 0) ++counts[value];
    std::vector<LabelValue> values;
    for (std::size_t value = 1; value < counts.size(); ++value)
        if (counts[value] > 0) values.push_back(value);
    if (values.empty()) throw Error(anatomy.collection + "/" + anatomy.name + " has no labels to learn from.");
    std::ranges::stable_sort(values, std::greater{}, [&](LabelValue value) { return counts[value]; });

    parts.resize(1);
    std::vector<std::uint8_t> numbers(counts.size());
    std::map<std::string, std::uint8_t> twins;
    std::map<TissueKind, std::uint8_t> pools;
    for (const LabelValue value : values) {
        const Label* label = findLabel(anatomy.names, value);
        const TissueKind kind = label != nullptr ? tissueKindOf(label->name) : TissueKind::Unknown;
        const auto next = static_cast<std::uint8_t>(parts.size());
        const bool labelled = next <= mostLabels;
        numbers[value] = labelled ? next : pools.try_emplace(kind, next).first->second;
        if (numbers[value] != next) continue;
        const std::uint8_t twin =
            kind == TissueKind::Unknown ? next : twins.try_emplace(withoutSide(label->name), next).first->second;
        parts.push_back({.kind = kind, .twin = twin, .labelled = labelled});
    }
    return numbers;
}

void scaleAsMr(std::vector<float>& scan) {
    std::vector<float> sorted = scan;
    const auto bright = sorted.begin() + static_cast<std::ptrdiff_t>(sorted.size() * 99 / 100);
    std::ranges::nth_element(sorted, bright);
    const float low = std::ranges::min(scan), gain = *bright > low ? 900 / (*bright - low) : 1;
    for (float& value : scan) value = (value - low) * gain;
}

void measureParts(Phantom& phantom) {
    std::vector<std::size_t> counts(phantom.parts.size()), seen(counts.size());
    std::vector<double> sums(counts.size());
    for (const std::uint8_t part : phantom.partOf) ++counts[part];
    const Size3 size = phantom.size;
    for (int row = 0; row < size.rows(); ++row)
        for (int x = 0; x < size.x; ++x) {
            const std::int64_t at = size.rowStart(row) + x;
            const std::uint8_t number = phantom.partOf[at];
            Phantom::Part& part = phantom.parts[number];
            if (!part.labelled) continue;
            const VoxelIndex voxel{x, row % size.y, row / size.y};
            if (!part.box.contains(voxel)) part.box = part.box.united(Box::around(voxel));
            if (seen[number]++ * pointsPerPart >= part.points.size() * counts[number])
                part.points.push_back(vec(voxel.i, voxel.j, voxel.k));
            if (!phantom.scan.empty()) sums[number] += phantom.scan[at];
        }
    const Vec3 mm = phantom.spacingMm;
    for (std::size_t number = 0; number < counts.size(); ++number) {
        phantom.parts[number].volumeMm3 = static_cast<float>(counts[number]) * mm.x * mm.y * mm.z;
        phantom.parts[number].mean = static_cast<float>(sums[number] / std::max<std::size_t>(counts[number], 1));
    }
}

}  // namespace

Phantom phantomOf(const Anatomy& anatomy) {
    Phantom phantom;
    const std::vector<std::uint8_t> numbers = numberParts(anatomy, phantom.parts);
    const Orientation orientation(anatomy.labels.grid);
    const Box box = occupiedBox(anatomy, orientation);

    // Voxels are skipped where they are finer than any scene's, or too many.
    Size3 stride;
    for (double finest = finestMm; stride.x == 0 || std::cmp_greater(phantom.size.voxels(), mostPhantomVoxels);
         finest *= 1.2)
        for (int axis = 0; axis < 3; ++axis) {
            const double mm = orientation.uprightGrid().spacingMm[axis];
            stride[axis] = std::max(1, static_cast<int>(finest / mm));
            phantom.size[axis] = (box.extent(axis) - 1) / stride[axis] + 1;
            phantom.spacingMm[axis] = static_cast<float>(mm * stride[axis]);
        }
    for (int k = box.begin.k; k < box.end.k; k += stride.z)
        for (int j = box.begin.j; j < box.end.j; j += stride.y)
            for (int i = box.begin.i; i < box.end.i; i += stride.x) {
                const std::ptrdiff_t at = orientation.fileOffset({i, j, k});
                phantom.partOf.push_back(numbers[anatomy.labels.voxels[at]]);
                if (anatomy.scan) phantom.scan.push_back(anatomy.scan->voxels[at]);
            }
    phantom.ct = anatomy.scan && anatomy.scan->looksLikeCt();
    if (anatomy.scan && !phantom.ct) scaleAsMr(phantom.scan);

    measureParts(phantom);
    relateParts(phantom);
    if (!anatomy.scan) fillBody(phantom);
    phantom.depths = depthsOf(phantom);
    return phantom;
}

}  // namespace limn::learn
