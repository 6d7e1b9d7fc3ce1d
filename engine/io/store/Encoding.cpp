#include "engine/io/store/Encoding.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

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

}  // namespace

Blob encodeEdit(const Edit& edit) {
    Blob bytes;
    put(bytes, static_cast<unsigned>(edit.origin) * 2U + (edit.joinsPrevious ? 1 : 0));
    put(bytes, edit.runs.size());
    std::uint64_t end = 0;
    for (const Run& run : edit.runs) {
        put(bytes, run.offset - end);
        put(bytes, run.length);
        put(bytes, run.before * 2U + (run.byHandBefore ? 1 : 0));
        put(bytes, run.after * 2U + (run.byHandAfter ? 1 : 0));
        end = run.offset + run.length;
    }
    putPrompts(bytes, edit.promptsAdded);
    putPrompts(bytes, edit.promptsRemoved);
    return bytes;
}

std::optional<Edit> decodeEdit(const Blob& bytes, const Grid& grid) {
    Numbers numbers(bytes);
    Edit edit;
    const std::uint64_t kind = numbers.take(static_cast<unsigned>(Edit::Origin::Import) * 2U + 1);
    edit.origin = static_cast<Edit::Origin>(kind / 2);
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
        end = run.offset + run.length;
    }
    edit.promptsAdded = takePrompts(numbers);
    edit.promptsRemoved = takePrompts(numbers);
    if (!numbers.endedCleanly()) return std::nullopt;
    return edit;
}

Blob encodeMask(const LabelMap& mask) {
    Blob bytes;
    for (auto first = mask.voxels.begin(); first != mask.voxels.end();) {
        const auto end = std::find_if(first, mask.voxels.end(), [value = *first](LabelValue v) { return v != value; });
        put(bytes, *first);
        put(bytes, end - first);
        first = end;
    }
    return bytes;
}

std::optional<LabelMap> decodeMask(const Blob& bytes, const Grid& grid) {
    Numbers numbers(bytes);
    LabelMap mask(grid);
    std::size_t at = 0;
    while (numbers.more()) {
        const auto value = numbers.take<LabelValue>();
        const std::size_t count = numbers.take(mask.voxels.size() - at);
        if (value != 0) std::fill_n(mask.voxels.data() + at, count, value);  // Untouched zeros cost no memory.
        at += count;
    }
    if (!numbers.endedCleanly() || at != mask.voxels.size()) return std::nullopt;
    return mask;
}

std::size_t voxelsInMask(const Blob& bytes) {
    std::size_t count = 0;
    for (Numbers numbers(bytes); numbers.more(); count += numbers.take()) numbers.take();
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

}  // namespace limn::io
