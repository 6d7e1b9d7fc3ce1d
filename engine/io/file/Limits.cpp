#include "engine/io/file/Limits.h"

#include <algorithm>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/platform/CpuBudget.h"
#include "engine/core/volume/Scheme.h"

namespace limn::io {

void checkVolumeSize(const std::filesystem::path& file, const std::array<int, 3>& size, double channels) {
    const std::string shape = std::format("{}x{}x{} voxels in {} channel(s)", size[0], size[1], size[2], channels);
    if (std::ranges::min(size) < 1 || channels < 1) throw Error(file, "is damaged: its header claims " + shape + ".");
    if (std::ranges::max(size) > longestAxis || channels > mostChannels ||
        channels * size[0] * size[1] * size[2] > static_cast<double>(mostValues))
        throw Error(file, std::format("its header claims {}. The limits are {} voxels along an axis, {} channels and "
                                      "{} values in all.",
                                      shape, longestAxis, mostChannels, mostValues));
}

void checkFileCount(const std::filesystem::path& folder, std::size_t files) {
    if (files > mostFiles)
        throw Error(folder, std::format("holds more than {} files, which is the limit. Open a part of it.", mostFiles));
}

void checkLabelCount(const std::filesystem::path& file, std::size_t labels) {
    if (labels > mostLabels)
        throw Error(file, std::format("has more than {} labels, which is the limit. Is it an image?", mostLabels));
}

void checkMemory(const std::filesystem::path& file, std::uint64_t bytes) {
    constexpr std::uint64_t notWorthAsking = 64 << 20;
    if (const auto memory = bytes > notWorthAsking ? usableMemory() : std::nullopt;
        memory && bytes > memory->availableBytes)
        throw Error(file, std::format("needs {:.1f} GB, and does not fit in this machine's free memory.",
                                      static_cast<double>(bytes) / 1e9));
}

}  // namespace limn::io
