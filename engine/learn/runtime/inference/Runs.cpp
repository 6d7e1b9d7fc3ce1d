#include "engine/learn/runtime/inference/Runs.h"

#include <numeric>

#include "engine/learn/runtime/device/DeviceArray.h"
#include "engine/learn/runtime/kernels/Launch.h"
#include "engine/learn/runtime/kernels/Runs.h"

namespace limn::learn {

void downloadRuns(const Device& device, const std::uint8_t* classes, Size3 size, const RunSink& sink) {
    const Flat flat{size.voxels()};
    DeviceArray<int> starts(device, flat.rows() + 1);
    launch(device, CountRuns{classes, flat, starts.data() + 1});
    std::vector<int> firstRuns = starts.download();
    std::partial_sum(firstRuns.begin(), firstRuns.end(), firstRuns.begin());
    if (firstRuns.back() == 0) return;
    if (device.isCuda() && std::int64_t{sizeof(int)} * firstRuns.back() > flat.count) {
        std::vector<std::uint8_t> speckled(flat.count);
        downloadBytes(device, speckled.data(), classes, speckled.size());
        return downloadRuns({.threads = device.threads}, speckled.data(), size, sink);
    }
    starts.upload(firstRuns);
    const DeviceArray<int> written(device, firstRuns.back());
    launch(device, WriteRuns{classes, flat, starts.data(), written.data()});

    const std::vector<int> runs = written.download();
    for (int row = 0; row < flat.rows(); ++row)
        for (int index = firstRuns[row]; index < firstRuns[row + 1]; ++index) {
            const auto target = static_cast<std::uint8_t>(runs[index] % 256);
            const std::int64_t first = std::int64_t{row} * Flat::width;
            const std::int64_t end =
                first + (index + 1 < firstRuns[row + 1] ? runs[index + 1] / 256 : flat.lengthOf(row));
            for (std::int64_t at = first + runs[index] / 256; at < end && target != 0;) {
                const auto x = static_cast<int>(at % size.x), line = static_cast<int>(at / size.x);
                const auto length = static_cast<int>(std::min<std::int64_t>(size.x - x, end - at));
                sink({x, line % size.y, line / size.y}, length, target);
                at += length;
            }
        }
}

}  // namespace limn::learn
