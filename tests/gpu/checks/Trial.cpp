#include "tests/gpu/checks/Trial.h"

#include <format>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

// Read as floats, the fence is huge, so a stray read shows too.
constexpr std::size_t fence = 512;
constexpr std::uint8_t fenceByte = 0x7E;

// Sums in another order and fused multiply-adds move the last digits, and now and then that tips a voxel's class.
constexpr double tolerance = 2e-4, tippedShare = 5e-4;

void compare(const std::vector<double>& found, const std::vector<double>& expected, bool mayTip, std::size_t array) {
    double typical = 0;
    for (const double value : expected) typical += std::abs(value) / static_cast<double>(expected.size());
    auto spare = static_cast<std::int64_t>(mayTip ? tippedShare * static_cast<double>(expected.size()) : 0);
    for (std::size_t at = 0; at < found.size(); ++at)
        if (!(std::abs(found[at] - expected[at]) <= tolerance * (typical + std::abs(expected[at]))) && spare-- == 0)
            throw Error(std::format("array {} holds {} at {}, and should hold {}", array, found[at], at, expected[at]));
}

}  // namespace

std::uint8_t* Trial::add(Bytes bytes, Reader read) {
    Bytes fenced(bytes.size() + 2 * fence, fenceByte);
    std::ranges::copy(bytes, fenced.begin() + fence);
    arrays_.push_back({{device_, fenced}, std::move(bytes), read});
    return arrays_.back().memory.data() + fence;
}

Trial::Bytes Trial::Fenced::now() const {
    const Bytes all = memory.download();
    for (std::size_t at = 0; at < fence; ++at)
        if (all[at] != fenceByte || all[all.size() - 1 - at] != fenceByte) throw Error("it wrote outside an array");
    return {all.begin() + fence, all.end() - fence};
}

float* Trial::noise(std::int64_t count, float low, float high) {
    std::vector<float> values(count);
    for (float& value : values) value = random.uniform(low, high);
    return array(values);
}

std::uint8_t* Trial::classes(int count, bool overhangs) {
    const std::uint32_t seed = random.bits();
    Bytes values(size.voxels());
    for (int row = 0; row < size.rows(); ++row)
        for (int x = 0; x < size.x; ++x)
            values[size.rowStart(row) + x] =
                randomBits(seed, size.offset(x / 7, row % size.y / 3, row / size.y / 2)) % count;
    if (overhangs) std::fill(values.end() - size.x, values.end(), outsideScan);
    return array(values);
}

void Trial::compareWith(const Trial& reference) const {
    bool changed = false;
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
        const Fenced& own = arrays_[index];
        const Bytes found = own.now(), expected = reference.arrays_[index].now();
        changed = changed || found != own.start;
        if (found != expected)
            compare(own.read(found), own.read(expected), own.read == &numbersIn<std::uint8_t>, index);
    }
    if (!changed) throw Error("it changed nothing");
}

}  // namespace limn::learn
