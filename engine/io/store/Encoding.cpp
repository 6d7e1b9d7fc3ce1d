#include "engine/io/store/Encoding.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>
#include <utility>

#include "engine/io/file/Fingerprint.h"

namespace limn::io {
namespace {

void put(Blob& bytes, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<std::uint8_t>(number | 0x80));
    bytes.push_back(static_cast<std::uint8_t>(number));
}

class Numbers {
public:
    explicit Numbers(const Blob& bytes) : rest_(bytes) {}

    /// Zero once anything was missing or larger than `most`.
    template <class T = std::uint64_t>
    T take(std::uint64_t most = std::numeric_limits<T>::max()) {
        std::uint64_t number = 0;
        for (int shift = 0; good_; shift += 7) {
            good_ = !rest_.empty() && shift < 64;
            if (!good_) break;
            const std::uint8_t byte = rest_.front();
            rest_ = rest_.subspan(1);
            number |= std::uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) break;
        }
        good_ = good_ && number <= most;
        return static_cast<T>(good_ ? number : 0);
    }
    /// The length of a list, whose items take a byte at least.
    std::size_t takeCount() { return take(rest_.size()); }
    [[nodiscard]] bool more() const { return good_ && !rest_.empty(); }
    [[nodiscard]] bool endedCleanly() const { return good_ && rest_.empty(); }

private:
    std::span<const std::uint8_t> rest_;
    bool good_ = true;
};

void putPrompts(Blob& bytes, const std::vector<Prompt>& prompts) {
    put(bytes, prompts.size());
    for (const Prompt& prompt : prompts) {
        put(bytes, static_cast<std::uint64_t>(prompt.kind));
        put(bytes, prompt.label);
        put(bytes, prompt.include ? 1 : 0);
        put(bytes, prompt.id);
        put(bytes, prompt.points.size());
        for (const VoxelIndex& point : prompt.points)
            for (int axis = 0; axis < 3; ++axis) put(bytes, static_cast<std::uint32_t>(point[axis]));
    }
}

std::vector<Prompt> takePrompts(Numbers& numbers) {
    std::vector<Prompt> prompts(numbers.takeCount());
    for (Prompt& prompt : prompts) {
        prompt.kind = static_cast<PromptKind>(numbers.take(static_cast<std::uint64_t>(PromptKind::Lasso)));
        prompt.label = numbers.take<LabelValue>();
        prompt.include = numbers.take<bool>();
        prompt.id = numbers.take<PromptId>();
        prompt.points.resize(numbers.takeCount());
        for (VoxelIndex& point : prompt.points)
            for (int axis = 0; axis < 3; ++axis) point[axis] = static_cast<int>(numbers.take<std::uint32_t>());
    }
    return prompts;
}

void putContours(Blob& bytes, const ImportedContours& imported) {
    put(bytes, imported.digest);
    put(bytes, imported.contours.byParity ? 1 : 0);
    put(bytes, imported.contours.polygons.size());
    for (const auto& polygon : imported.contours.polygons) {
        put(bytes, polygon.size());
        for (const auto& point : polygon)
            for (const double mm : point) put(bytes, std::bit_cast<std::uint64_t>(mm));
    }
}

ImportedContours takeContours(Numbers& numbers) {
    ImportedContours imported{.digest = numbers.take()};
    imported.contours.byParity = numbers.take<bool>();
    imported.contours.polygons.resize(numbers.takeCount());
    for (auto& polygon : imported.contours.polygons) {
        polygon.resize(numbers.takeCount());
        for (auto& point : polygon)
            for (double& mm : point) mm = std::bit_cast<double>(numbers.take());
    }
    return imported;
}

/// In an edit's first number: each run's offset counts from the start of the one before, and not from its end.
constexpr unsigned runsOverlap = 8;

}  // namespace

Blob encodeEdit(const Edit& edit) {
    Blob bytes;
    const auto overlap = [](const Run& a, const Run& b) { return b.offset < a.offset + a.length; };
    const bool overlaps = std::ranges::adjacent_find(edit.runs, overlap) != edit.runs.end();
    put(bytes, (overlaps ? runsOverlap : 0) + static_cast<unsigned>(edit.origin) * 2U + (edit.joinsPrevious ? 1 : 0));
    put(bytes, edit.runs.size());
    std::uint64_t end = 0;
    for (const Run& run : edit.runs) {
        put(bytes, run.offset - end);
        put(bytes, run.length);
        put(bytes, run.before * 2U + (run.byHandBefore ? 1 : 0));
        put(bytes, run.after * 2U + (run.byHandAfter ? 1 : 0));
        end = run.offset + (overlaps ? 0 : run.length);
    }
    putPrompts(bytes, edit.promptsAdded);
    putPrompts(bytes, edit.promptsRemoved);
    if (edit.derivedFrom.empty() && edit.contours.empty()) return bytes;
    put(bytes, edit.derivedFrom.size());
    for (const auto& [label, digest] : edit.derivedFrom) {
        put(bytes, label);
        put(bytes, digest);
    }
    for (const auto& [label, imported] : edit.contours) {
        put(bytes, label);
        putContours(bytes, imported);
    }
    return bytes;
}

std::optional<Edit> decodeEdit(const Blob& bytes, const Grid& grid) {
    Numbers numbers(bytes);
    Edit edit;
    const std::uint64_t kind = numbers.take(runsOverlap + static_cast<unsigned>(Edit::Origin::Import) * 2U + 1);
    if (kind % runsOverlap / 2 > static_cast<unsigned>(Edit::Origin::Import)) return std::nullopt;
    edit.origin = static_cast<Edit::Origin>(kind % runsOverlap / 2);
    edit.joinsPrevious = kind % 2 == 1;
    edit.runs.resize(numbers.takeCount());
    const std::uint64_t voxels = grid.voxelCount();
    std::uint64_t end = 0;
    for (Run& run : edit.runs) {
        run.offset = end + numbers.take(voxels - end);
        run.length = numbers.take<std::uint32_t>(voxels - run.offset);
        const std::uint64_t before = numbers.take(0x1ffff), after = numbers.take(0x1ffff);
        run.before = static_cast<LabelValue>(before / 2);
        run.after = static_cast<LabelValue>(after / 2);
        run.byHandBefore = before % 2 == 1;
        run.byHandAfter = after % 2 == 1;
        end = run.offset + (kind >= runsOverlap ? 0 : run.length);
    }
    edit.promptsAdded = takePrompts(numbers);
    edit.promptsRemoved = takePrompts(numbers);
    for (std::size_t left = numbers.more() ? numbers.takeCount() : 0; left > 0; --left) {
        const auto label = numbers.take<LabelValue>();
        edit.derivedFrom[label] = numbers.take();
    }
    while (numbers.more()) {
        const auto label = numbers.take<LabelValue>();
        edit.contours[label] = takeContours(numbers);
    }
    if (!numbers.endedCleanly()) return std::nullopt;
    return edit;
}

Blob encodeMask(const LabelMap& mask, const SpansByLabel& overlapping) {
    Blob bytes;
    for (auto first = mask.voxels.begin(); first != mask.voxels.end();) {
        const auto end = std::find_if(first, mask.voxels.end(), [value = *first](LabelValue v) { return v != value; });
        put(bytes, *first);
        put(bytes, end - first);
        first = end;
    }
    for (const auto& [label, spans] : overlapping) {
        if (spans.empty()) continue;
        for (const std::size_t number : {std::size_t{label}, std::size_t{0}, spans.size()}) put(bytes, number);
        for (int row = 0; const Span span : spans)
            for (const int number : {span.row - std::exchange(row, span.row), span.begin, span.length()})
                put(bytes, number);
    }
    return bytes;
}

std::optional<Flattened> decodeMask(const Blob& bytes, const Grid& grid) {
    Numbers numbers(bytes);
    Flattened layers{LabelMap(grid), {}};
    std::vector<LabelValue>& voxels = layers.mask.voxels;
    std::size_t at = 0;
    while (numbers.more()) {
        const auto value = numbers.take<LabelValue>();
        const std::size_t count = numbers.take(voxels.size() - at);
        if (value != 0) std::fill_n(voxels.data() + at, count, value);  // Untouched zeros cost no memory.
        at += count;
        if (count > 0 || value == 0) continue;
        Span span;
        for (std::size_t left = numbers.takeCount(); left > 0; --left) {
            span.row += numbers.take<int>(grid.size[1] * grid.size[2] - 1 - span.row);
            span.begin = numbers.take<int>(grid.size[0]);
            span.end = span.begin + numbers.take<int>(grid.size[0] - span.begin);
            append(layers.overlapping[value], span);
        }
    }
    if (!numbers.endedCleanly() || at != voxels.size()) return std::nullopt;
    return layers;
}

std::size_t voxelsInMask(const Blob& bytes) {
    std::size_t count = 0, run = 1;
    for (Numbers numbers(bytes); numbers.more() && run > 0; count += run) {
        numbers.take();
        run = numbers.take();
    }
    return count;
}

Blob encodeCorrections(const Corrections& corrections) {
    Blob bytes;
    for (const auto& [label, correction] : corrections) {
        put(bytes, label);
        put(bytes, correction.voxels);
        put(bytes, correction.changed);
        put(bytes, correction.accepted ? 1 : 0);
    }
    return bytes;
}

Corrections decodeCorrections(const Blob& bytes) {
    Numbers numbers(bytes);
    Corrections corrections;
    while (numbers.more()) {
        Correction& correction = corrections[numbers.take<LabelValue>()];
        correction.voxels = numbers.take();
        correction.changed = numbers.take(correction.voxels);
        correction.accepted = numbers.take<bool>();
        if (correction.voxels == 0) return {};
    }
    return numbers.endedCleanly() ? corrections : Corrections();
}

std::int64_t checksumOfEdit(const Blob& bytes, std::int64_t draft, std::int64_t position) {
    return checksumOf(bytes, std::rotl(static_cast<std::uint64_t>(draft), 32) ^ static_cast<std::uint64_t>(position));
}

std::int64_t checksumOfBase(const Blob& bytes, std::int64_t draft) { return checksumOfEdit(bytes, draft, -1); }

Blob encodeSpans(const Spans& spans) {
    Blob bytes;
    for (int row = 0; const Span span : spans)
        for (const int number : {span.row - std::exchange(row, span.row), span.begin, span.length()})
            put(bytes, number);
    return bytes;
}

std::optional<Spans> decodeSpans(const Blob& bytes, const Grid& grid) {
    Numbers numbers(bytes);
    Spans spans;
    for (Span last; numbers.more(); spans.push_back(last)) {
        const int row = last.row + numbers.take<int>(grid.size[1] * grid.size[2] - 1 - last.row);
        const int begin = numbers.take<int>(grid.size[0]), length = numbers.take<int>(grid.size[0] - begin);
        if (length == 0 || (row == last.row && begin < last.end)) return std::nullopt;
        last = {row, begin, begin + length};
    }
    return numbers.endedCleanly() ? std::optional(spans) : std::nullopt;
}

}  // namespace limn::io
