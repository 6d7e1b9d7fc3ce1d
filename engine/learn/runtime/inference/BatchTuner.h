#pragma once

#include <cstdint>
#include <limits>

namespace limn::learn {

/// Finds how many windows to run at once, by timing batches that had to run anyway. It doubles the batch until that
/// has twice in a row brought nothing, so a higher bound only ever adds batches that were found faster.
class BatchTuner {
public:
    explicit BatchTuner(int largest) : largest_(largest) {}
    /// Measures nothing, and keeps to this batch as far as memory allows.
    [[nodiscard]] static BatchTuner fixed(int batch);

    /// The batch to run now, with this many windows left in the volume.
    [[nodiscard]] int next(std::int64_t left) const;
    /// Whether this batch is on trial. Timing makes the host wait for the device, so others are not timed.
    [[nodiscard]] bool isTrying(int batch) const { return batch == trial_.batch; }
    /// After each batch. `seconds` counts only for one on trial.
    void record(int batch, double seconds);
    /// Memory ran out for this batch, so none that large is tried again.
    void shrinkBelow(int batch);

    [[nodiscard]] int best() const { return best_.batch; }

private:
    struct Trial {
        int batch = 1;  ///< 0 once the search is over.
        int runs = 0;
        double secondsEach = std::numeric_limits<double>::infinity();
    };

    int largest_;
    Trial best_, trial_;
    std::int64_t done_ = 0;
};

}  // namespace limn::learn
