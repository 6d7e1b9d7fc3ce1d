#include "engine/core/volume/Spans.h"

#include "engine/core/volume/Pieces.h"

namespace limn {
namespace {

bool endsBefore(Span span, int row, int i) { return span.row < row || (span.row == row && span.end <= i); }

Spans::const_iterator firstReaching(const Spans& spans, Span place) {
    return std::ranges::partition_point(spans, [&](Span span) { return endsBefore(span, place.row, place.begin); });
}

}  // namespace

Spans spansOf(const std::vector<VoxelIndex>& voxels, const Grid& grid) {
    Spans singles, spans;
    singles.reserve(voxels.size());
    for (const VoxelIndex voxel : voxels) singles.push_back(Span::of(voxel, grid));
    std::ranges::sort(singles);
    for (const Span single : singles) append(spans, single);
    return spans;
}

Spans spansOf(const Box& box, const Grid& grid) {
    const Box part = box.intersected(grid.bounds());
    Spans spans;
    if (part.empty()) return spans;
    for (int k = part.begin.k; k < part.end.k; ++k)
        for (int j = part.begin.j; j < part.end.j; ++j)
            spans.push_back({k * grid.size[1] + j, part.begin.i, part.end.i});
    return spans;
}

Spans spansOf(const Region& region, const Grid& grid, const Box& within) {
    const Box part = region.box.intersected(within).intersected(grid.bounds());
    Spans spans;
    if (part.empty()) return spans;
    const int left = part.begin.i, width = part.extent(0);
    for (int k = part.begin.k; k < part.end.k; ++k)
        for (int j = part.begin.j; j < part.end.j; ++j) {
            const std::uint8_t* row = &region.inside[region.box.offsetOf({left, j, k})];
            for (int begin = 0, end = 0; begin < width; begin = end) {
                end = endOfRun(row, begin, width);
                if (row[begin] != 0) append(spans, {k * grid.size[1] + j, left + begin, left + end});
            }
        }
    return spans;
}

Spans united(const Spans& a, const Spans& b) {
    Spans result;
    result.reserve(a.size() + b.size());
    auto next = b.begin();
    for (const Span span : a) {
        while (next != b.end() && *next < span) append(result, *next++);
        append(result, span);
    }
    while (next != b.end()) append(result, *next++);
    return result;
}

Spans without(const Spans& a, const Spans& b) {
    if (a.empty() || b.empty()) return a;
    Spans result;
    result.reserve(a.size());
    auto next = firstReaching(b, a.front());
    for (Span rest : a) {
        while (next != b.end() && endsBefore(*next, rest.row, rest.begin)) ++next;
        for (auto cut = next; cut != b.end() && cut->row == rest.row && cut->begin < rest.end; ++cut) {
            if (cut->begin > rest.begin) result.push_back({rest.row, rest.begin, cut->begin});
            rest.begin = cut->end;
        }
        if (rest.length() > 0) result.push_back(rest);
    }
    return result;
}

Spans intersected(const Spans& a, const Spans& b) {
    Spans result;
    if (a.empty()) return result;
    result.reserve(std::min(a.size(), b.size()));
    auto next = firstReaching(b, a.front());
    for (const Span span : a) {
        while (next != b.end() && endsBefore(*next, span.row, span.begin)) ++next;
        for (auto other = next; other != b.end() && other->row == span.row && other->begin < span.end; ++other)
            result.push_back({span.row, std::max(span.begin, other->begin), std::min(span.end, other->end)});
    }
    return result;
}

std::span<const Span> inRows(const Spans& spans, int first, int end) {
    const auto from = std::ranges::lower_bound(spans, first, {}, &Span::row);
    return {from, std::ranges::lower_bound(from, spans.end(), end, {}, &Span::row)};
}

void amend(Spans& spans, const Spans& removed, const Spans& added) {
    if (removed.empty() && added.empty()) return;
    const Spans &one = removed.empty() ? added : removed, &other = added.empty() ? removed : added;
    const std::span<const Span> touched =
        inRows(spans, std::min(one.front().row, other.front().row), std::max(one.back().row, other.back().row) + 1);
    const Spans now = united(without({touched.begin(), touched.end()}, removed), added);
    const auto first = spans.begin() + (touched.data() - spans.data());
    const auto kept = std::min(std::ssize(touched), std::ssize(now));
    std::copy_n(now.begin(), kept, first);
    spans.insert(spans.erase(first + kept, first + std::ssize(touched)), now.begin() + kept, now.end());
}

std::uint64_t digestOf(Span span) {
    const auto mixed = [row = static_cast<std::uint64_t>(span.row)](int i) {
        std::uint64_t bits = (row << 32U | static_cast<std::uint32_t>(i)) + 1;
        for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31U) * 0x9e3779b97f4a7c15U;
        return bits;
    };
    return mixed(span.end) - mixed(span.begin);
}

std::uint64_t digestOf(const Spans& spans) {
    std::uint64_t sum = 0;
    for (const Span span : spans) sum += digestOf(span);
    return sum;
}

Spans connectedTo(const Spans& spans, const Spans& roots, const Grid& grid) {
    Spans all = united(spans, roots);
    const std::vector<std::size_t> numbers = pieceNumbers(all, grid, Touch::Corner);
    std::vector<bool> rooted(all.size());
    for (const Span root : roots) rooted[numbers[firstReaching(all, root) - all.cbegin()]] = true;
    std::size_t kept = 0;
    for (std::size_t index = 0; index < all.size(); ++index)
        if (rooted[numbers[index]]) all[kept++] = all[index];
    all.resize(kept);
    return all;
}

bool contains(const Spans& spans, VoxelIndex voxel, const Grid& grid) {
    const Span place = Span::of(voxel, grid);
    const auto found = firstReaching(spans, place);
    return found != spans.end() && found->row == place.row && found->begin <= voxel.i;
}

std::size_t voxelCount(const Spans& spans) {
    std::size_t count = 0;
    for (const Span span : spans) count += span.length();
    return count;
}

Box boxOf(const Spans& spans, const Grid& grid) {
    Box box;
    for (const Span span : spans) {
        const VoxelIndex first = span.first(grid);
        box = box.united({first, {span.end, first.j + 1, first.k + 1}});
    }
    return box;
}

Region regionOf(const Spans& spans, const Grid& grid, const Box& box) {
    Region region(box);
    for (const Span span : spans) std::fill_n(&region.inside[box.offsetOf(span.first(grid))], span.length(), 1);
    return region;
}

}  // namespace limn
