#include "engine/learn/runtime/inference/BatchTuner.h"

#include <algorithm>
#include <bit>

namespace limn::learn {
namespace {

// A new shape's first run is slow, and other programs get in the way, so a trial's fastest run counts.
constexpr int fewestRuns = 4, fewestWindows = 16;
// A larger batch takes more memory, so it has to be clearly faster.
constexpr double clearlyFaster = 0.98;
// A trial may lose, so it gets no more than this share of all the windows that are known of.
constexpr int trialsInAll = 8;

}  // namespace

BatchTuner BatchTuner::fixed(int batch) {
    BatchTuner tuner(batch);
    tuner.best_.batch = batch;
    tuner.trial_.batch = 0;
    return tuner;
}

int BatchTuner::next(std::int64_t left) const {
    const bool affordable = std::int64_t{trial_.batch} * fewestRuns * trialsInAll <= done_ + left;
    if (trial_.batch > 0 && trial_.batch <= left && affordable) return trial_.batch;
    // The last few go in powers of two, which are shapes that the network has been prepared for already.
    return best_.batch <= left ? best_.batch : static_cast<int>(std::bit_floor(static_cast<std::uint64_t>(left)));
}

void BatchTuner::record(int batch, double seconds) {
    done_ += batch;
    if (!isTrying(batch)) return;
    trial_.secondsEach = std::min(trial_.secondsEach, seconds / batch);
    ++trial_.runs;
    if (trial_.runs < fewestRuns || trial_.runs * batch < fewestWindows) return;
    if (trial_.secondsEach < clearlyFaster * best_.secondsEach) best_ = trial_;
    const bool goOn = batch <= largest_ / 2 && batch < 4 * best_.batch;
    trial_ = {.batch = goOn ? 2 * batch : 0};
}

void BatchTuner::shrinkBelow(int batch) {
    best_.batch = std::min(best_.batch, std::max(1, batch / 2));
    trial_.batch = 0;
}

}  // namespace limn::learn
