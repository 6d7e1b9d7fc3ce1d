#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "engine/core/volume/LabelMap.h"
#include "engine/core/volume/Region.h"

// Sets of voxels as stretches of rows. A liver is millions of voxels but only tens of thousands of spans.
namespace limn {

/// The voxels from i = `begin` up to, but without, `end` in one row of a grid.
struct Span {
    int row = 0;  ///< k * size[1] + j.
    int begin = 0, end = 0;

    [[nodiscard]] static Span of(VoxelIndex v, const Grid& grid) { return {v.k * grid.size[1] + v.j, v.i, v.i + 1}; }

    [[nodiscard]] int length() const { return end - begin; }
    [[nodiscard]] VoxelIndex first(const Grid& grid) const { return {begin, row % grid.size[1], row / grid.size[1]}; }
    [[nodiscard]] std::size_t offset(const Grid& grid) const {
        return static_cast<std::size_t>(row) * grid.size[0] + begin;
    }
    auto operator<=>(const Span&) const = default;
};

/// In rising order. No two overlap or touch within a row.
using Spans = std::vector<Span>;

/// The voxels of each label.
using SpansByLabel = std::map<LabelValue, Spans>;

/// Adds a span that begins no earlier than the last one.
inline void append(Spans& spans, Span span) {
    if (!spans.empty() && spans.back().row == span.row && spans.back().end >= span.begin)
        spans.back().end = std::max(spans.back().end, span.end);
    else
        spans.push_back(span);
}

[[nodiscard]] Spans spansOf(const std::vector<VoxelIndex>& voxels, const Grid& grid);
/// These two leave out what lies outside the grid.
[[nodiscard]] Spans spansOf(const Box& box, const Grid& grid);
[[nodiscard]] Spans spansOf(const Region& region, const Grid& grid, const Box& within);

[[nodiscard]] Spans united(const Spans& a, const Spans& b);
[[nodiscard]] Spans without(const Spans& a, const Spans& b);
[[nodiscard]] Spans intersected(const Spans& a, const Spans& b);
/// Removes and then adds. It looks only at the rows that change, so a small change to a large set is quick.
void amend(Spans& spans, const Spans& removed, const Spans& added);
/// Those from the row `first` up to, but without, `end`.
[[nodiscard]] std::span<const Span> inRows(const Spans& spans, int first, int end);
/// The 26-connected pieces of `spans` and `roots` together that hold a root.
[[nodiscard]] Spans connectedTo(const Spans& spans, const Spans& roots, const Grid& grid);

[[nodiscard]] bool contains(const Spans& spans, VoxelIndex voxel, const Grid& grid);
[[nodiscard]] std::size_t voxelCount(const Spans& spans);
[[nodiscard]] Box boxOf(const Spans& spans, const Grid& grid);
/// Tells sets of voxels apart. That of a set is the sum of those of its parts, however it is cut up.
[[nodiscard]] std::uint64_t digestOf(Span span);
[[nodiscard]] std::uint64_t digestOf(const Spans& spans);
/// `box` must hold all the spans, and may reach outside the grid.
[[nodiscard]] Region regionOf(const Spans& spans, const Grid& grid, const Box& box);

/// The first index after `from` whose value differs from the one there, or else `to`. Compares 32 bytes a step.
template <class Value>
[[nodiscard]] int endOfRun(const Value* values, int from, int to) {
    constexpr int perWord = sizeof(std::uint64_t) / sizeof(Value);
    constexpr std::uint64_t onePerValue = ~std::uint64_t{0} / static_cast<Value>(~Value{0});
    const Value value = values[from];
    const auto difference = [&](int at) {
        std::uint64_t word = 0;
        std::memcpy(&word, values + at, sizeof word);
        return word ^ (onePerValue * value);
    };
    int at = from;
    while (at + 4 * perWord <= to && (difference(at) | difference(at + perWord) | difference(at + 2 * perWord) |
                                      difference(at + 3 * perWord)) == 0)
        at += 4 * perWord;
    while (at + perWord <= to && difference(at) == 0) at += perWord;
    while (at < to && values[at] == value) ++at;
    return at;
}

/// Calls `visit(part, value)` for each part of a span over which the mask is constant.
template <class Visit>
void forEachValue(const LabelMap& mask, Span span, const Visit& visit) {
    const LabelValue* row = mask.voxels.data() + (span.offset(mask.grid) - span.begin);
    for (int begin = span.begin, end = 0; begin < span.end; begin = end) {
        end = endOfRun(row, begin, span.end);
        visit(Span{span.row, begin, end}, row[begin]);
    }
}

/// Calls `visit(span, valueInA, valueInB)` for each span of the grid over which both masks are constant.
template <class Visit>
void forEachValuePair(const LabelMap& a, const LabelMap& b, const Visit& visit) {
    for (int row = 0; row < a.grid.size[1] * a.grid.size[2]; ++row)
        forEachValue(a, {row, 0, a.grid.size[0]}, [&](Span outer, LabelValue inA) {
            forEachValue(b, outer, [&](Span inner, LabelValue inB) { visit(inner, inA, inB); });
        });
}

/// The part of `spans` where the mask's value is accepted.
template <class Accept>
[[nodiscard]] Spans selected(const LabelMap& mask, const Spans& spans, const Accept& accept) {
    Spans result;
    result.reserve(spans.size());
    for (const Span span : spans)
        forEachValue(mask, span, [&](Span part, LabelValue value) {
            if (accept(value)) append(result, part);
        });
    return result;
}

}  // namespace limn
